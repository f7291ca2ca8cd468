// Keeps the banner of a first import up to date. The page is not reloaded, as a form may be half filled in.
"use strict";

const fetchingTimer = setInterval(async () => {
  const response = await fetch("/fetching").catch(() => null);
  if (!response?.ok || response.redirected) return;
  const now = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("fetching");
  const banner = document.getElementById("fetching");
  if (now) return banner.replaceChildren(...now.childNodes);
  clearInterval(fetchingTimer);
  banner.textContent = "The import has ended. Reload the page to see what it brought.";
}, 3000);

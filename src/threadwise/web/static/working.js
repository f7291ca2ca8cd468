// For pages that are worked through: forms that keep the reader's place, keys, and parts that load later.
// Without this script every form still works, by loading its page again.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const main = () => document.querySelector("main");
const topOf = (element) => element.getBoundingClientRect().top;
const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
const MARGIN = 16;

function bring(element, top) {
  scrollBy(0, topOf(element) - top);
  element.focus({ preventScroll: true });
}

// Parts that load later

// One at a time, from where the reader is, so that a click on the page waits behind one request at most.
let isFilling = false;
async function fillInSimilarThreads() {
  if (isFilling) return;
  isFilling = true;
  try {
    for (let places; (places = all("[data-similar]")).length; ) {
      const [place] = places.sort((one, other) => Math.abs(topOf(one)) - Math.abs(topOf(other)));
      const found = (await parse(await fetch(place.dataset.similar))).querySelector(".similar");
      delete place.dataset.similar;
      place.hidden = !found;
      if (found) place.replaceChildren(Object.assign(document.createElement("h3"), { textContent: "Similar threads" }), found);
    }
  } catch {
    // Leaving the page ends a request, which is no fault.
  }
  isFilling = false;
}

async function fillInOnOpening({ target: details }) {
  if (!details.open || !details.dataset.from) return;
  const response = await fetch(details.dataset.from).catch(() => null);
  // Otherwise the link that is there leads to the page, which says what is wrong.
  if (!response?.ok) return;
  delete details.dataset.from;
  details.lastElementChild.replaceChildren(...all(details.dataset.pick, await parse(response)));
}

// Forms

function showAgain(fresh) {
  const twin = (element) => fresh.getElementById(element.id);
  for (const details of all("details[id]", main())) twin(details)?.toggleAttribute("open", details.open);
  // Where someone is ticked, nobody else is ticked by default.
  for (const box of all("[type=checkbox][id]", fresh)) {
    const before = document.getElementById(box.id);
    if (before) box.defaultChecked = before.checked;
    else if (document.getElementById(box.form.getAttribute("id"))?.querySelector(":checked")) box.defaultChecked = false;
  }
  for (const loaded of all("[data-keep]")) twin(loaded)?.replaceWith(loaded);
  main().replaceWith(fresh.querySelector("main"));
  history.replaceState(null, "", main().dataset.here);
  document.dispatchEvent(new Event("shown"));
}

// Gives a function that finds the place again once the page has changed.
function notePlace(form, button) {
  const [cards, y] = [all("[data-card]"), scrollY];
  const around = form.parentElement.closest("main [id]");
  const [top, order] = around ? [topOf(around), all("button", around).indexOf(button)] : [];
  const onward = cards.slice(cards.indexOf(form.closest("[data-card]")) + 1);
  const acted = `card-${new FormData(form).get("id")}`;
  const wasThere = document.getElementById(acted);
  const find = (element) => document.getElementById(element.id);
  return () => {
    scrollTo(0, y);
    const [same, returned] = [around && find(around), !wasThere && document.getElementById(acted)];
    if (returned && !around) {
      returned.scrollIntoView({ block: "nearest" });
      returned.focus({ preventScroll: true });
    } else if (same) {
      bring(same, top);
      all("button", same)[order]?.focus({ preventScroll: true });
    } else if (around?.dataset.card) {
      const next = onward.map(find).find(Boolean) ?? all("[data-card]").at(-1);
      if (next) bring(next, Math.max(top, MARGIN));
    }
  };
}

function warn(textContent) {
  document.querySelector(".toast")?.remove();
  main().append(Object.assign(document.createElement("div"), { className: "toast", role: "alert", textContent }));
}

async function send(event) {
  const { target: form, submitter } = event;
  const fields = new URLSearchParams(new FormData(form, submitter));
  if (form.method !== "post" || form.dataset.refused) return;
  if (main().ariaBusy) return event.preventDefault();
  if (fields.get("back")?.split("#")[0] !== main().dataset.here) return;
  event.preventDefault();
  main().ariaBusy = "true";
  try {
    const response = await fetch(form.getAttribute("action"), { method: "POST", body: fields });
    const fresh = await parse(response);
    if (response.ok && fresh.querySelector("[data-here]")) {
      const findPlace = notePlace(form, submitter);
      showAgain(fresh);
      findPlace();
    } else if (response.status === 401) {
      // Sent in the ordinary way, it gets the page that signs in and then finishes it.
      form.dataset.refused = "true";
      form.requestSubmit(submitter);
    } else {
      warn(fresh.querySelector("main p:not(.banner)")?.textContent ?? "The server failed, so that may not have been saved.");
    }
  } catch {
    warn("The server did not answer, so that may not have been saved.");
  }
  main().ariaBusy = null;
}

// Keys

const currentCard = () => document.activeElement.closest("[data-card]");

function move(step) {
  const [cards, current] = [all("[data-card]"), currentCard()];
  const next = current ? cards[cards.indexOf(current) + step] : cards.find((card) => card.getBoundingClientRect().bottom > 0);
  if (next) bring(next, MARGIN);
}

function press(event) {
  const { key, target } = event;
  const isTyping = target.matches("textarea, select, input:not([type=checkbox], [readonly])");
  if (event.ctrlKey || event.metaKey || event.altKey || isTyping) return;
  if (key === "j" || key === "k") return move(key === "j" ? 1 : -1);
  // A key that is held down must not clear one card after another.
  if (event.repeat) return;
  const control = all("[aria-keyshortcuts]").find(
    (one) =>
      one.ariaKeyShortcuts === key &&
      [null, currentCard()].includes(one.closest("[data-card]")) &&
      one.checkVisibility({ visibilityProperty: true }),
  );
  if (!control) return;
  event.preventDefault();
  if (control.type === "search") control.focus();
  else control.click();
}

// Coming back

function noteCard({ target }) {
  const card = target.closest("[data-card]");
  history.replaceState(card && { card: card.id, top: topOf(card) }, "");
}

function comeBack({ persisted }) {
  // The browser kept the page as it was, and work may have been done since.
  if (persisted) return location.reload();
  const card = document.getElementById(history.state?.card);
  // The browser's own offset counts the parts that have yet to load again.
  if (card) requestAnimationFrame(() => bring(card, history.state.top));
}

document.addEventListener("toggle", fillInOnOpening, true);
document.addEventListener("submit", send);
document.addEventListener("keydown", press);
document.addEventListener("click", noteCard);
document.addEventListener("shown", fillInSimilarThreads);
addEventListener("pageshow", comeBack);
// A notice is told once.
if (document.querySelector(".toast")) history.replaceState(null, "", main().dataset.here + location.hash);
fillInSimilarThreads();

// The mention names whoever is ticked, so that what is copied is what "Mark as asked" records.
"use strict";

function matchTheTicks() {
  for (const form of document.querySelectorAll("form.asking")) {
    const ticked = [...form.querySelectorAll("[name=user]:checked")];
    const mentions = ticked.map((box) => box.dataset.mention.split(" ")).filter(([handle]) => handle);
    const field = form.querySelector("[data-mentions]");
    field.value = [...new Set(mentions.map(([handle]) => handle)), ...(mentions[0]?.slice(1) ?? [])].join(" ");
    field.parentElement.hidden = !mentions.length;
    [...form.elements].find((one) => one.type === "submit").disabled = !ticked.length;
  }
}

document.addEventListener("change", matchTheTicks);
document.addEventListener("shown", matchTheTicks);
matchTheTicks();

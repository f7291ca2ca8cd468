// Charts, copying, and waiting for a backtest. Everything else works without a script.
"use strict";

const vegaAddress = document.currentScript.dataset.vega;
const tooltip = Object.assign(document.createElement("dl"), { className: "tooltip", hidden: true });

function showTooltip(_handler, event, _item, fields) {
  tooltip.hidden = !fields;
  if (!fields) return;
  const cell = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  tooltip.replaceChildren(...Object.entries(fields).flatMap(([name, value]) => [cell("dt", name), cell("dd", value)]));
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  tooltip.style.left = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - width - 20))}px`;
  tooltip.style.top = `${event.clientY + height + 20 > innerHeight ? event.clientY - height - 10 : event.clientY + 14}px`;
}

function fit(spec, width) {
  spec.config.axisY.labelLimit = Math.min(240, width * 0.35);
  spec.config.legend.direction = width > 850 ? "horizontal" : "vertical";
  if (spec.encoding.x.field !== "period") return;
  // Evenly spaced labels, counted back from the last period so that the axis ends where the data does.
  const periods = [...new Set(spec.data.values.map((row) => row.period))];
  const labelWidth = 8 * periods[0]?.length + 12;
  const room = (width * (spec.encoding.y.field === "name" ? 0.65 : 0.85) - labelWidth / 2) / labelWidth;
  const step = Math.ceil(periods.length / Math.max(1, Math.floor(room)));
  spec.encoding.x.axis = { values: periods.filter((_, at) => (periods.length - 1 - at) % step === 0), labelOverlap: false };
}

async function draw(figure) {
  const spec = JSON.parse(figure.querySelector("script").textContent);
  fit(spec, figure.clientWidth);
  // The content security policy forbids eval and added stylesheets.
  const options = { mode: "vega-lite", renderer: "svg", ast: true, actions: false, defaultStyle: false, tooltip: showTooltip };
  await vegaEmbed(figure.firstElementChild, spec, options);
  figure.classList.add("drawn");
}

const figures = document.querySelectorAll(".chart");
if (figures.length) {
  document.body.append(tooltip);
  const onload = () => figures.forEach(draw);
  // The report carries Vega within it.
  if (vegaAddress) document.head.append(Object.assign(document.createElement("script"), { src: vegaAddress, onload }));
  else onload();
}

document.addEventListener("click", async ({ target: button }) => {
  if (!button.matches("[data-copy]")) return;
  const field = button.previousElementSibling;
  field.select();
  try {
    await navigator.clipboard.writeText(field.value);
    button.textContent = "Copied";
  } catch {
    // Over plain HTTP, browsers offer the clipboard only to localhost.
    button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  }
  setTimeout(() => (button.textContent = button.dataset.copy || "Copy"), 2000);
});

if (document.querySelector("[data-reload-when-done]")) {
  const timer = setInterval(async () => {
    const page = await (await fetch(location.href)).text();
    if (page.includes("data-reload-when-done")) return;
    clearInterval(timer);
    location.reload();
  }, 2000);
}

// Files in and out, links, the theme and the presentation view.
hw.read = async (selector) => {
  const input = document.querySelector(`${selector} input[type=file]`);
  const file = input.files[0];
  if (!file) return "";
  let content = "";
  if (file.size <= MOST_UPLOAD_BYTES) {
    const reader = new FileReader();
    await new Promise((resolve) => ((reader.onloadend = resolve), reader.readAsDataURL(file)));
    content = reader.result?.split(",")[1] ?? "";
  }
  if (selector === "#opener") input.value = ""; // so that the same file can be opened twice
  return JSON.stringify({ name: file.name, size: file.size, content });
};

hw.save = (name, content) => {
  const href = URL.createObjectURL(new Blob([content]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
};

hw.saveChart = async (name) => {
  const chart = document.querySelector(`#${name} .js-plotly-plot`);
  if (!chart) return;
  const figure = { data: chart.data, layout: { ...chart.layout, paper_bgcolor: "white" } };
  const address = await Plotly.toImage(figure, { format: "svg", width: 1100, height: chart.offsetHeight });
  hw.save(`hwdemo-${name}.svg`, decodeURIComponent(address.slice(address.indexOf(",") + 1)));
};

hw.share = async (query) => {
  history.replaceState(null, "", `#${query}`);
  try {
    await navigator.clipboard.writeText(location.href);
  } catch {
    return void prompt("Copy this link", location.href);
  }
  const button = document.querySelector("#do-link");
  button.dataset.done = "Copied";
  setTimeout(() => delete button.dataset.done, 2000);
};

// What the server made for a button.
hw.deliver = (parcel) => {
  const { frames, play, link, name, content } = JSON.parse(parcel || "{}");
  if (frames) hw.player.open(frames, play);
  if (link) hw.share(link);
  if (name) hw.save(name, content);
};

hw.theme = () => document.body.classList.toggle("dark");

hw.present = () => {
  const on = document.documentElement.classList.toggle("hw-present");
  document.querySelector("[data-do=present]").ariaPressed = on;
  if (on) hw.showRace();
  hw.refit();
};

hw.nextChart = () => {
  const { dataset } = document.documentElement;
  dataset.chart = (+(dataset.chart ?? 0) + 1) % 3;
  hw.refit();
};

hw.nextExample = () => {
  const examples = [...document.querySelectorAll(".hw-examples .gallery-item")];
  const text = document.querySelector("#text textarea").value;
  const shown = examples.findIndex((example) => text && example.textContent.includes(text));
  examples[(shown + 1) % examples.length]?.click();
};

hw.showRace = () => document.querySelector("#tabs [role=tab][aria-selected=false]:first-child")?.click();

hw.enable = (selector, on) => document.querySelectorAll(selector).forEach((button) => (button.disabled = !on));

hw.begin = () => {
  hw.player.close();
  hw.showRace();
  hw.enable("#start, #sharing button", false);
  hw.enable("#stop", true);
  document.querySelector("#race")?.scrollIntoView({ block: "nearest" });
};

hw.settle = (records) => {
  hw.enable("#start", true);
  hw.enable("#stop", false);
  hw.enable("#sharing button", records);
};

// A chart can scroll sideways, so the keyboard must reach it.
hw.reach = (name) => setTimeout(() => document.getElementById(name)?.setAttribute("tabindex", 0));

hw.refit = () => dispatchEvent(new Event("resize"));

addEventListener("click", ({ target }) => {
  const button = target.closest?.("[data-do], [data-svg]");
  if (button?.dataset.svg) hw.saveChart(button.dataset.svg);
  else if (button) hw[button.dataset.do]();
});

addEventListener("keydown", (event) => {
  const typing = event.target.closest("textarea, select, [role=tab], input:not([aria-label=Query], [type=file])");
  const presenting = document.documentElement.classList.contains("hw-present");
  if (event.key === "Escape" && presenting) return hw.present();
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "c" && presenting) hw.nextChart();
  else if (event.key === "n" && presenting) hw.nextExample();
  else if (hw.player.press(event)) event.preventDefault();
});

// Gradio copies the page's query string into its own requests. So a link's set-up stands after the #, which is never sent.
hw.moveLink = () => {
  const query = new URLSearchParams(location.search);
  const own = ([name]) => name.startsWith("__") || ["present", "view"].includes(name);
  const [kept, moved] = [true, false].map((side) => new URLSearchParams([...query].filter((pair) => own(pair) === side)));
  if (moved.size) history.replaceState(null, "", `${location.pathname}${kept.size ? "?" : ""}${kept}#${moved}`);
};
hw.moveLink();
addEventListener("hashchange", () => location.hash.includes("=") && location.reload());

if (new URLSearchParams(location.search).has("present")) document.documentElement.classList.add("hw-present");

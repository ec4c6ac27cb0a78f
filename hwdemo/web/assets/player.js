// Steps through the frames that panels.py made of a finished run.
window.hw = {};

hw.player = {
  screen: null, // the race's HTML component
  frames: null,
  timer: null,

  attach(element) {
    this.bar = element.querySelector(".hw-player");
    this.slider = element.querySelector("input");
    this.speed = element.querySelector("select");
    this.button = element.querySelector("[data-play]");
    this.button.onclick = () => this.toggle();
    this.slider.oninput = () => this.step(0);
    this.speed.onchange = () => this.timer && this.play();
    for (const button of element.querySelectorAll("[data-step]")) button.onclick = () => this.step(+button.dataset.step);
  },

  open(frames, play) {
    this.frames = frames;
    this.slider.max = Math.max(...frames.columns.map((column) => column.length)) - 1;
    this.bar.hidden = false;
    this.step(Infinity);
    if (play) this.play();
    this.button.focus({ preventScroll: true });
  },

  close() {
    if (!this.frames) return;
    this.step(Infinity);
    this.frames = null;
    this.bar.hidden = true;
  },

  show(wanted) {
    const last = +this.slider.max;
    const query = (this.slider.value = Math.max(0, Math.min(wanted, last)));
    const { before, columns, after } = this.frames;
    this.screen.value = before + columns.map((column) => column[query] ?? column.at(-1)).join("") + after;
    this.bar.querySelector("output").textContent = query === last ? "Verdict" : `Query ${query} of ${last - 1}`;
    if (query === last) this.pause();
  },

  step(count) {
    this.pause();
    this.show(+this.slider.value + count);
  },

  play() {
    this.pause();
    if (this.slider.value === this.slider.max) this.show(0);
    this.timer = setInterval(() => this.show(+this.slider.value + 1), 1000 / this.speed.value);
    this.button.textContent = "Pause";
  },

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    this.button.textContent = "Play";
  },

  toggle() {
    this.timer ? this.pause() : this.play();
  },

  // Returns whether it took the key. Page Up and Page Down are what a presenter's clicker sends.
  press({ key, target }) {
    if (!this.frames || !this.bar.offsetParent) return false;
    const steps = { ArrowLeft: -1, PageUp: -1, ArrowRight: 1, PageDown: 1, Home: -Infinity, End: Infinity };
    if (key in steps) this.step(steps[key]);
    else if (key === " " && !target.closest("button, a")) this.toggle();
    else return false;
    return true;
  },
};

// <what-if src> shows the summary at that address, read each time it comes into
// view. The text is in a shadow root, which live updates of the page leave alone.
const inView = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) if (isIntersecting) target.read();
});

customElements.define("what-if", class extends HTMLElement {
  static observedAttributes = ["src"];
  #shown = this.attachShadow({ mode: "open" });

  connectedCallback() { inView.observe(this); }
  disconnectedCallback() { inView.unobserve(this); }

  attributeChangedCallback(_, old, src) {
    if (old === src) return;
    this.#shown.textContent = "Replaying the past week…";
    if (old !== null && this.checkVisibility()) this.read();
  }

  async read() {
    const src = this.getAttribute("src");
    const answer = await fetch(src).then((response) => response.json()).catch(() => ({}));
    if (src !== this.getAttribute("src")) return; // a later reading is under way
    this.#shown.textContent = answer.summary ?? "The past week cannot be replayed just now.";
  }
});

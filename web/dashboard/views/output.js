// A job's output. It follows the end, and stands still while the person reads it.

import { button, empty, html } from "../parts.js";
import { call } from "../server.js";
import { Component, createRef } from "../vendor/preact.js";

/**
 * @typedef {{start: number, end: number}} Part
 * @typedef {{text: string} | {omitted: Part} | {dropped: number}} Passage
 * @typedef {{name: string, label: string, passages: Passage[]}} Stream
 * @typedef {{page: import("../parts.js").Page, jobId: string, streams: Stream[]}} Props
 */

const LABELS = { stdout: "Output", stderr: "Errors" };

/** @type {Output | undefined} */
let onScreen;

export const isOutputBeingRead = () => onScreen?.isBeingRead() ?? false;

/** @param {number} bytes */
const size = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} KB` : `${(bytes / 1e6).toFixed(1)} MB`);

/** @extends {Component<Props>} */
class Output extends Component {
  /** @type {import("preact").RefObject<HTMLElement | null>} */
  #root = createRef();
  /** What the server had when it was last followed. */
  #followed = "";
  /** That, with the parts that the person has opened. @type {Stream[]} */
  #shown = [];
  /** It may hold megabytes, so it is made only when it changes. @type {import("../parts.js").Content} */
  #content;
  #hasOpenedPart = false;
  #isPaused = false;
  /** How far each box was scrolled when it was put at its end. @type {WeakMap<Element, number>} */
  #ends = new WeakMap();

  #boxes = () => [...(this.#root.current?.querySelectorAll("pre") ?? [])];

  isBeingRead() {
    const selection = getSelection();
    const isSelected = (/** @type {Element} */ box) =>
      selection?.type === "Range" && selection.getRangeAt(0).intersectsNode(box);
    const isScrolledUp = (/** @type {Element} */ box) =>
      box.scrollTop + 2 < Math.min(this.#ends.get(box) ?? 0, box.scrollHeight - box.clientHeight);
    const isRead = (/** @type {Element} */ box) => box.matches(":active") || isSelected(box) || isScrolledUp(box);
    return this.#hasOpenedPart || this.#boxes().some(isRead);
  }

  #scrollToEnd() {
    for (const box of this.#boxes()) {
      box.scrollTop = box.scrollHeight;
      this.#ends.set(box, box.scrollTop);
    }
  }

  #resume() {
    this.#hasOpenedPart = false;
    getSelection()?.removeAllRanges();
    this.#scrollToEnd();
    this.props.page.refresh();
  }

  /** @param {Stream} stream @param {{omitted: Part}} gap */
  #open(stream, gap) {
    const { page, jobId } = this.props;
    this.#hasOpenedPart = true;
    const insert = (/** @type {{passages: Passage[]}} */ { passages }) => {
      stream.passages = stream.passages.flatMap((passage) => (passage === gap ? passages : passage));
      this.#show(this.#shown);
      return "";
    };
    page.act(insert, "job_output", { jobId, stream: stream.name, part: gap.omitted });
  }

  /** @param {Stream} stream */
  #box(stream) {
    const passage = (/** @type {Passage} */ passage) => {
      if ("text" in passage) return html`<span>${passage.text}</span>`;
      if ("dropped" in passage) return html`<span class="gap quiet">${size(passage.dropped)} are no longer kept</span>`;
      const label = `Show ${size(passage.omitted.end - passage.omitted.start)} left out`;
      return html`<span class="gap">${button(label, () => this.#open(stream, passage))}</span>`;
    };
    const gap = stream.passages.find((passage) => "omitted" in passage);
    const openMiddle = (/** @type {{omitted: Part}} */ gap) => {
      const box = this.#boxes()[this.#shown.indexOf(stream)];
      const place = box.children[stream.passages.indexOf(gap)];
      box.scrollTop += place.getBoundingClientRect().top - box.getBoundingClientRect().top;
      this.#open(stream, gap);
    };
    return html`<div key=${stream.name}>
      <div class="line"><h4 class="grow">${stream.label}</h4>${gap && button("Open the middle", () => openMiddle(gap))}</div>
      <pre tabindex="0" aria-label=${stream.label}>${stream.passages.map(passage)}</pre>
    </div>`;
  }

  /** @param {Stream[]} streams */
  #show(streams) {
    this.#shown = streams;
    this.#content = streams.length > 0 ? streams.map((stream) => this.#box(stream)) : empty("No output.");
  }

  componentDidMount() {
    onScreen = this;
    this.#scrollToEnd();
  }

  componentWillUnmount() {
    if (onScreen === this) onScreen = undefined;
  }

  componentDidUpdate() {
    if (!this.#isPaused) this.#scrollToEnd();
  }

  /** @param {Props} props */
  render({ streams }) {
    const latest = JSON.stringify(streams);
    this.#isPaused = this.isBeingRead();
    if (!this.#isPaused && latest !== this.#followed) {
      this.#followed = latest;
      this.#show(structuredClone(streams));
    }
    const note = html`<div class="line paused">
      <span class="quiet grow">Paused while you read.</span>${button("Show the latest", () => this.#resume())}
    </div>`;
    return html`<div class="output" ref=${this.#root}>${this.#content}${latest !== this.#followed && note}</div>`;
  }
}

/** @param {import("../parts.js").Page} page @param {string} jobId */
export async function output(page, jobId) {
  const fetched = Object.entries(LABELS).map(async ([name, label]) => {
    const { passages } = await call("job_output", { jobId, stream: name });
    return { name, label, passages };
  });
  const streams = (await Promise.all(fetched)).filter((stream) => stream.passages.length > 0);
  return html`<${Output} page=${page} jobId=${jobId} streams=${streams} />`;
}

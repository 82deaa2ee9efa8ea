// What the pages' scripts know of their own markup, so that they need no cast at each use. Only tsc reads this.

// A look-up gives an HTML element, or the narrower kind that its variable is declared as.
interface ParentNode {
  querySelector<Tag extends keyof HTMLElementTagNameMap>(tag: Tag): HTMLElementTagNameMap[Tag];
  querySelector<Found extends HTMLElement = HTMLElement>(selectors: string): Found;
  querySelectorAll<Tag extends keyof HTMLElementTagNameMap>(tag: Tag): NodeListOf<HTMLElementTagNameMap[Tag]>;
  querySelectorAll<Found extends HTMLElement = HTMLElement>(selectors: string): NodeListOf<Found>;
}

interface Element {
  closest<Tag extends keyof HTMLElementTagNameMap>(tag: Tag): HTMLElementTagNameMap[Tag];
  closest<Found extends HTMLElement = HTMLElement>(selectors: string): Found;
}

// Keys, clicks and edits come from elements.
interface UIEvent {
  readonly target: HTMLElement;
}

interface SubmitEvent {
  readonly target: HTMLFormElement;
}

interface FieldEvent extends Event {
  readonly target: HTMLInputElement;
}

interface Document {
  readonly activeElement: HTMLElement;
  getElementById<Found extends HTMLElement = HTMLElement>(id: string): Found;
  addEventListener(type: "change" | "input", listener: (event: FieldEvent) => unknown): void;
}

interface HTMLElement {
  addEventListener(type: "change" | "input", listener: (event: FieldEvent) => unknown): void;
}

interface HTMLInputElement {
  addEventListener(type: "change" | "input", listener: (event: FieldEvent) => unknown): void;
}

interface HTMLFormElement {
  addEventListener(type: "change" | "input", listener: (event: FieldEvent) => unknown): void;
}

interface FocusOptions {
  focusVisible?: boolean;
}

// A box that searches the list of diagnoses by name, synonym or code. Whatever is not picked from it stays as typed.

/** @typedef {{name: string, synonyms: string[], code: string, about: string}} Listed */
/** @typedef {{diagnosis: Listed, synonym: string, rank: number, words: string[]}} Match */

const MOST_SHOWN = 8;
/** @type {{listed: Listed[], results: Listed[], spellings: Record<string, string>}} */
const LIST = JSON.parse(document.getElementById("diagnoses")?.textContent ?? "{}");
const SPELLINGS = Object.entries(LIST.spellings ?? {}).filter(([, standard]) => !standard.includes(" "));

/** @param {string} text */
const wordsOf = (text) => text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f'’.]/g, "").match(/[\p{L}\p{N}]+/gu) ?? [];

/**
 * "seborrhoe" begins "seborrheic", by way of its British spelling.
 * @param {string} start
 * @param {string} word
 */
const begins = (start, word) => word.startsWith(start) || SPELLINGS.some(([form, standard]) => standard === word && form.startsWith(start));

/**
 * Whether one letter is wrong, missing, extra or swapped.
 * @param {string} start
 * @param {string} word
 */
function nearly(start, word) {
  const at = [...start].findIndex((letter, place) => letter !== word[place]);
  const [typed, meant] = [start.slice(at), word.slice(at)];
  const mended = [meant[0] + typed.slice(1), meant[0] + typed, typed.slice(1), typed[1] + typed[0] + typed.slice(2)];
  return at < 0 || (start.length > 4 && mended.some((rest) => meant.startsWith(rest)));
}

/**
 * Enter finishes a word, but turns no whole one, such as "carcinoma", into one of the diagnoses that have it.
 * @param {string} typed
 * @param {Match[]} matches
 */
function isClear(typed, [first, second]) {
  const isWhole = wordsOf(typed).every((word) => first.words.includes(word));
  return first.rank === 0 || !isWhole || (first.rank === 1 && !second);
}

/**
 * The very name first, then names that start as typed, then the rest. Equals keep the order of the list, which
 * has the commonest cancers first, so that "mela" gives melanoma and not melasma.
 * @param {string} typed
 * @param {Listed[]} diagnoses
 * @param {(start: string, word: string) => boolean} fits
 */
function search(typed, diagnoses, fits) {
  const starts = wordsOf(typed);
  /** @type {Match[]} */
  const matches = [];
  for (const diagnosis of starts.length ? diagnoses : []) {
    const found = [diagnosis.name, ...diagnosis.synonyms, diagnosis.code].flatMap((text, place) => {
      const words = wordsOf(text);
      if (!starts.every((start) => words.some((word) => fits(start, word)))) return [];
      const closeness = words.join(" ") === starts.join(" ") ? 0 : (fits(starts[0], words[0]) ? 1 : 3) + Math.sign(place);
      return [{ diagnosis, synonym: place && text !== diagnosis.code ? text : "", rank: closeness, words }];
    });
    matches.push(...found.sort((a, b) => a.rank - b.rank).slice(0, 1));
  }
  return matches.sort((a, b) => a.rank - b.rank).slice(0, MOST_SHOWN);
}

class DiagnosisBox {
  /** @type {Match[]} */
  #matches = [];
  #active = -1;

  /** @param {HTMLInputElement} input */
  constructor(input) {
    this.input = input;
    this.takesSeveral = input.dataset.diagnoses === "several";
    this.diagnoses = input.dataset.diagnoses === "result" ? [...LIST.listed, ...LIST.results] : LIST.listed;
    this.list = Object.assign(document.createElement("ul"), { id: `${input.id}-list`, className: "suggestions", hidden: true });
    this.list.setAttribute("role", "listbox");
    this.list.setAttribute("aria-label", input.labels[0].textContent);
    input.after(this.list);
    const attributes = { role: "combobox", "aria-autocomplete": "list", "aria-controls": this.list.id, "aria-expanded": "false" };
    for (const [name, value] of Object.entries(attributes)) input.setAttribute(name, value);
    input.addEventListener("input", () => this.#search(this.#parts().at(-1)));
    input.addEventListener("blur", () => this.#show([]));
    input.addEventListener("keydown", (event) => this.#press(event));
    this.list.addEventListener("mousedown", (event) => event.preventDefault()); // the box keeps the focus
  }

  #parts() {
    return this.takesSeveral ? this.input.value.split(";") : [this.input.value];
  }

  /** @param {string} typed */
  #search(typed) {
    const matches = search(typed, this.diagnoses, begins);
    this.#show(matches.length ? matches : search(typed, this.diagnoses, nearly));
    if (matches.length && isClear(typed, matches)) this.#point(0);
  }

  /** @param {Match[]} matches */
  #show(matches) {
    this.#matches = matches;
    this.list.replaceChildren(...matches.map((match, place) => this.#option(match, place)));
    this.list.hidden = !matches.length;
    this.input.setAttribute("aria-expanded", String(!this.list.hidden));
    this.#point(-1);
  }

  /**
   * @param {Match} match
   * @param {number} place
   */
  #option({ diagnosis, synonym }, place) {
    const option = Object.assign(document.createElement("li"), { id: `${this.list.id}-${place}`, textContent: `${diagnosis.name} ` });
    const about = [synonym, diagnosis.about, diagnosis.code].filter(Boolean).join(" · ");
    option.append(Object.assign(document.createElement("span"), { className: "hint", textContent: about }));
    option.setAttribute("role", "option");
    option.addEventListener("click", () => this.#pick(diagnosis));
    return option;
  }

  /** @param {number} place */
  #point(place) {
    const options = [...this.list.children];
    this.#active = Math.max(-1, Math.min(place, options.length - 1));
    options.forEach((option, at) => option.setAttribute("aria-selected", String(at === this.#active)));
    if (this.#active >= 0) this.input.setAttribute("aria-activedescendant", options[this.#active].id);
    else this.input.removeAttribute("aria-activedescendant");
  }

  /** @param {Listed} diagnosis */
  #pick(diagnosis) {
    const names = [...this.#parts().slice(0, -1), diagnosis.name].map((name) => name.trim());
    this.input.value = names.join("; ") + (this.takesSeveral ? "; " : "");
    this.#show([]);
    this.input.dispatchEvent(new Event("change", { bubbles: true }));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.isComposing || event.ctrlKey || event.metaKey) return;
    const [isOpen, marked] = [this.#matches.length > 0, this.#matches[this.#active]];
    if (isOpen && ["ArrowDown", "ArrowUp"].includes(event.key)) this.#point(this.#active + (event.key === "ArrowDown" ? 1 : -1));
    else if (event.key === "Escape" && isOpen) this.#show([]);
    else if (event.key === "Escape") this.input.blur(); // the keys are shortcuts again
    else if (event.key === "Enter" || (event.key === "Tab" && !event.shiftKey && marked)) {
      if (marked) this.#pick(marked.diagnosis);
      if (!marked || !this.takesSeveral || event.key === "Tab") this.#moveOn();
    } else return;
    event.preventDefault();
  }

  #moveOn() {
    const controls = [...this.input.form.querySelectorAll("input:not([type=hidden]), select, textarea")];
    controls[controls.indexOf(this.input) + 1]?.focus();
  }
}

for (const input of document.querySelectorAll("input[data-diagnoses]")) new DiagnosisBox(/** @type {HTMLInputElement} */ (input));

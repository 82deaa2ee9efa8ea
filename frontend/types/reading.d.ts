// What the reading room gets from the server and keeps in the browser. The API's side is in studies/api/reading.py.

type Answer = string | number | null; // null is "cannot assess"
type AnswersByKey = Record<string, Answer>;

interface Assignment {
  id: number;
  image_url: string;
  training: boolean;
  seal: string;
  read_at?: string;
  // Only where the study has them:
  pictures?: { url: string; kind: string }[];
  details?: Detail[];
  round?: { number: number; name: string };
  advice?: Record<string, Advice>;
  own?: { answers: AnswersByKey; marks?: MarksByKey }; // in the round before
  after?: number; // the assignment of that round
  is_followed?: boolean; // by the same case, as soon as this is answered
}

interface Detail {
  name: string;
  title: string;
  value: string;
}

// A model's, or the panel's.
interface Advice {
  answer?: Answer;
  probability?: number | null;
  votes?: { answer: Answer; count: number }[];
}

// COCO's compressed run-length encoding.
interface Rle {
  size: [height: number, width: number];
  counts: string;
}

type MarksByKey = Record<string, Rle>;

interface Drawing {
  marks: MarksByKey; // of the features that are ticked
  excuseUndrawn(): void; // what is ticked now needs no mark
  objection(isFlagged: boolean): string; // why the reading is not sent yet, if it is not
  showModels(marks: MarksByKey): void;
}

// What a rater enters on one image.
interface Content {
  answers: AnswersByKey;
  marks?: MarksByKey;
  flag: string;
  comment: string;
}

interface Reading extends Assignment, Content {
  revision: number;
  counted?: boolean;
  feedback?: AnswersByKey;
  model_marks?: MarksByKey;
  // Only on one that is still in the outbox:
  first?: boolean;
  refused?: boolean;
  unsent?: boolean;
}

// What is in view: a new image, or an earlier reading.
type Item = Assignment & Partial<Reading>;

interface Receipt extends Reading {
  applied: boolean;
  then?: Assignment;
}

interface Batch {
  assignments: Assignment[];
  done: number;
  total: number;
  repeats_from: string | null;
  put_away_until: string | null;
  late: number;
  arrived: number;
  closed: boolean;
  paused: boolean;
  setup: string;
}

interface Study {
  slug: string;
  title: string;
  url: string;
}

interface Question {
  key: string;
  title: string;
  criterion: boolean;
  definition: string;
  words: Record<Answer, string>; // for each answer that is chosen from a list
  suffix: string; // follows an answer that is typed
  scored: boolean; // an answer is right or wrong
}

interface RoomSettings {
  study: Study;
  questions: Question[];
  text: Record<string, string>;
  nextUrl: string;
  historyUrl: string;
  readingUrl: string;
  held: number;
  setup: string;
  unblinded: boolean;
  startsWithInstructions: boolean;
}

// The room's elements, by id, that are more than plain ones.
interface RoomElements {
  comment: HTMLTextAreaElement;
  feedback: HTMLTableElement;
  flag: HTMLButtonElement;
  reason: HTMLInputElement;
  [id: string]: HTMLElement;
}

// A reading on its way to the server.
interface Entry {
  url: string;
  study: Study;
  assignment: Assignment;
  first: boolean;
  summary: string;
  body: Content & { seal: string; seconds: number; corrects: number; submission_id?: string };
  order?: number;
  refusal?: string; // once the server has said no
}

interface OutboxNews {
  entry: Entry;
  receipt?: Receipt;
  here?: boolean; // in this tab
}

interface EventTarget {
  addEventListener(type: "added" | "delivered" | "dropped", listener: (event: CustomEvent<OutboxNews>) => unknown): void;
}

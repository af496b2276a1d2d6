/**
 * Answers, skips and flags on their way to the server, in order.
 *
 * Each is stored in the browser until the server has acknowledged it, under a key of its own so
 * that two tabs cannot overwrite each other. The server takes each of them twice without harm.
 */
import { call, csrfToken } from "../api.js";

const TIMEOUT = 15_000;
const LONGEST_WAIT = 5_000;
const OTHER_TABS_TURN = 2_000;
// Sending these again would not help. Anything else may: the network, a sign-in, a restart.
const FINAL = [400, 404, 409, 413];
const OVERTAKEN = "You have changed this answer on another screen, and that answer stands.";

export class Outbox {
  /**
   * `onChange` hears of every change of state, `onSent` of the moment when nothing is left, and
   * `onOtherTab` of each message that another tab adds.
   */
  constructor(owner, { onChange, onSent, onOtherTab }) {
    Object.assign(this, { prefix: `goldsmith:outbox:${owner}:`, onChange, onSent, onOtherTab });
    this.signIn = csrfToken();
    this.unstored = new Map(); // what the browser's storage had no room for
    this.failure = null;
    this.wait = 0;
    this.serial = 0;
    addEventListener("online", () => this.flush());
    addEventListener("storage", (event) => event.key?.startsWith(this.prefix) && this.#hear(event));
    addEventListener("beforeunload", (event) => this.unstored.size && event.preventDefault());
  }

  /** `message` is {method, url, body}, with whatever else the screen needs to show it again. */
  add(message) {
    this.serial = Math.max(Date.now(), this.serial + 1);
    this.#store(`${this.prefix}${this.serial}:${Math.random()}`, message);
    this.flush();
  }

  pending() {
    return this.#all().filter((message) => !message.refusal);
  }

  /** What the server would not take. It stays until the annotator has seen it. */
  refused() {
    return this.#all().filter((message) => message.refusal);
  }

  remove({ key }) {
    localStorage.removeItem(key);
    this.unstored.delete(key);
    this.onChange();
  }

  async flush() {
    this.onChange();
    if (this.sending) return;
    this.sending = true;
    clearTimeout(this.timer);
    // Someone has signed in on another tab, and only a new page can tell whether it is our owner.
    if (![this.signIn, ""].includes(csrfToken()) && !this.unstored.size) return location.reload();
    for (let message; (message = this.pending()[0]); ) {
      try {
        const reply = await call(message.method, message.url, message.body, TIMEOUT);
        this.failure = null;
        if (reply?.revision > message.body?.revision) this.#refuse(message, OVERTAKEN, reply.revision);
        else this.remove(message);
      } catch (error) {
        if (!FINAL.includes(error.status) || !(error.explained || error.status === 413)) return this.#retryLater(error);
        this.#refuse(message, error.message);
      }
    }
    this.failure = null;
    this.wait = 0;
    this.sending = false;
    this.onChange();
    this.onSent();
  }

  #refuse(message, refusal, revision = message.assignment.revision) {
    // If it is gone, another tab has had it accepted, and may have sent a change since.
    if (!this.pending().some(({ key }) => key === message.key)) return;
    this.#store(message.key, { ...message, refusal, assignment: { ...message.assignment, revision } });
  }

  #hear({ oldValue, newValue }) {
    if (newValue && !oldValue) this.onOtherTab(JSON.parse(newValue));
    this.onChange();
    // That tab sends its own messages, unless it is closed first.
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.flush(), this.pending().length ? OTHER_TABS_TURN : 0);
  }

  #retryLater(error) {
    this.failure = error;
    this.sending = false;
    this.wait = Math.min(this.wait * 2 + 500, LONGEST_WAIT);
    this.timer = setTimeout(() => this.flush(), this.wait);
    this.onChange();
  }

  #store(key, message) {
    try {
      localStorage.setItem(key, JSON.stringify(message));
    } catch {
      localStorage.removeItem(key);
      this.unstored.set(key, JSON.stringify(message));
    }
  }

  #all() {
    const stored = Object.entries(localStorage).filter(([key]) => key.startsWith(this.prefix));
    return [...stored, ...this.unstored]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([key, text]) => ({ ...JSON.parse(text), key }));
  }
}

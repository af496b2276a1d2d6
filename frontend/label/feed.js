/** The items that wait for this annotator, loaded ahead, and those that lie behind. */
import { call } from "../api.js";

const AHEAD = 5;
const HISTORY = 100;
const TIMEOUT = 15_000;

export class Feed {
  /** `unsent` are assignments that were finished here but have not reached the server yet. */
  constructor(routes, unsent) {
    this.routes = routes;
    this.ahead = [];
    this.behind = []; // the latest first
    this.finished = new Set();
    unsent.forEach((assignment) => this.finish(assignment));
  }

  /** Replace what lies ahead with what the server holds for us, which also renews the leases. */
  async refill() {
    const finishedBefore = this.finished.size;
    const reply = await call("POST", this.routes.next, { count: AHEAD }, TIMEOUT);
    this.ahead = reply.assignments.filter(({ id }) => !this.finished.has(id));
    this.drained = !reply.assignments.length && finishedBefore === this.finished.size;
    return reply;
  }

  finish(assignment) {
    const place = this.behind.findIndex(({ id }) => id === assignment.id);
    if (place < 0) this.behind.unshift(assignment);
    else this.behind[place] = assignment;
    this.finished.add(assignment.id);
    this.ahead = this.ahead.filter(({ id }) => id !== assignment.id);
  }

  /** Add earlier visits' work. With no connection, this visit's is all there is. */
  async loadHistory() {
    if (this.historyLoaded) return;
    const reply = await call("GET", `${this.routes.history}?limit=${HISTORY}`, null, TIMEOUT).catch(() => null);
    const known = new Set(this.behind.map(({ id }) => id));
    this.behind.push(...(reply?.results ?? []).filter(({ id }) => !known.has(id)));
    this.historyLoaded = Boolean(reply);
  }
}

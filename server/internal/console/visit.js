// Shows one page, keeps it up to date, and says so when it cannot.
import {withdrawQuestion} from './actions.js';
import {messageOf, problemOf} from './api.js';
import {listen} from './connection.js';
import {byId, draw, el} from './dom.js';
import {clock} from './time.js';
import {empty, heading} from './widgets.js';

/** A request that has taken this long is shown as hung, although it may still be answered. */
const slowAfter = 4000;
/** However busy the fleet, a page waits this long between two loads. */
const breath = 1000;
/** Ages such as "5m ago" are drawn again this often. */
const agingEvery = 10_000;

/** @implements {Visit} */
export class PageVisit {
  /** @type {Page} */
  #page;
  /** @type {(() => Content) | null} */
  #view = null;
  /** Why the page may be out of date, by what found that. */
  #trouble = {stream: '', request: ''};
  /** When the page was last known to be current. */
  #freshAt = 0;
  /** #loads counts the loads, so that an answer which has been overtaken is dropped. */
  #loads = 0;
  #loading = false;
  #behind = false;
  #resting = false;
  #checkSession;

  /**
   * @param {(visit: Visit) => Page} makePage
   * @param {{id: string, query: URLSearchParams, signal: AbortSignal, checkSession: () => void}} options
   */
  constructor(makePage, {id, query, signal, checkSession}) {
    this.id = id;
    this.query = query;
    this.signal = signal;
    this.#checkSession = checkSession;
    this.#page = makePage(this);
  }

  get title() {
    return this.#page.title;
  }

  begin() {
    const aging = setInterval(() => this.redraw(), agingEvery);
    this.signal.addEventListener('abort', () => clearInterval(aging));
    listen(this.#page.watch, this.signal, {
      opening: signal => {
        // A tab that has been hidden for a while must not pass for current.
        if (this.#freshAt > 0 && Date.now() - this.#freshAt > slowAfter) this.#trouble.stream ||= 'Connecting again';
        this.#page.follow?.(signal);
        this.redraw();
      },
      pulse: changed => this.#pulse(changed),
      lost: why => {
        this.#trouble.stream = why;
        this.#checkSession(); // A stream also ends with its session.
        this.#catchUp(); // Behind a proxy that holds streams back, this is all that keeps the page up to date.
        this.redraw();
      },
    });
    this.reload();
  }

  /** @param {boolean} changed */
  #pulse(changed) {
    if (this.#trouble.stream) {
      // The warning stays until the page has been loaded again.
      this.#trouble = {stream: '', request: this.#trouble.request || this.#trouble.stream};
      this.#checkSession();
    }
    if (changed || this.#trouble.request) this.#catchUp();
    else if (!this.#loading && !this.#behind) this.#freshAt = Date.now();
  }

  /** #catchUp loads the page as soon as the last load has ended and a breath has passed. */
  async #catchUp() {
    this.#behind = true;
    if (this.#resting) return;
    this.#resting = true;
    while (this.#behind && !this.signal.aborted) {
      if (!this.#loading) {
        this.#behind = false;
        await this.reload();
      }
      await new Promise(resolve => setTimeout(resolve, breath));
    }
    this.#resting = false;
  }

  async reload() {
    if (this.signal.aborted) return;
    const load = ++this.#loads;
    this.#loading = true;
    const slow = setTimeout(() => {
      this.#trouble.request ||= 'The server does not answer';
      this.redraw();
    }, slowAfter);
    const outcome = await this.#page.load().catch(error => this.#failed(error));
    clearTimeout(slow);
    if (load !== this.#loads) return;
    this.#loading = false;
    if (typeof outcome === 'string') {
      this.#trouble.request = outcome;
    } else {
      this.#view = outcome;
      this.#trouble.request = '';
      this.#freshAt = Date.now();
    }
    this.redraw();
  }

  /**
   * #failed returns the view of a refusal that lasts, or else what is wrong for now.
   * @param {unknown} error
   */
  #failed(error) {
    const status = problemOf(error)?.status ?? 0;
    if (status === 401 || status === 403) this.#checkSession();
    // A page that refuses what was typed into it stays, so that the text can be corrected.
    if (![403, 404].includes(status) && (status !== 400 || this.#view)) return messageOf(error);
    return () => [heading('Not available', null), empty(messageOf(error), '. ', el('a', {href: '#/'}, 'Go to the fleet'))];
  }

  redraw() {
    if (this.signal.aborted) return;
    const trouble = this.#trouble.request || this.#trouble.stream;
    showTrouble(trouble && [`${trouble}. `, this.#view && `This page is as of ${clock(this.#freshAt)}, and may be out of date. `, 'The console keeps trying.']);
    const main = byId('main');
    const hadFocus = main.contains(document.activeElement);
    draw(main, this.#view?.() ?? (trouble ? [heading(this.title, null), empty('This page could not be loaded.')] : empty('Loading…')));
    if (hadFocus && !main.contains(document.activeElement)) main.focus({preventScroll: true});
    withdrawQuestion();
  }
}

/**
 * showTrouble warns that the page cannot be trusted, and takes its colours away. Nothing ends the warning.
 * @param {Content} content
 */
export function showTrouble(content) {
  draw(byId('trouble'), content && el('.banner', el('div', content)));
  byId('main').classList.toggle('stale', Boolean(content));
}

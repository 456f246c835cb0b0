// The list of all clusters. The server filters, counts and pages it.
import {get, mayPlan, query, route} from '../api.js';
import {byId, el} from '../dom.js';
import {when} from '../time.js';
import {any, callout, card, chips, code, count, each, empty, heading, healthBadges, healthTone, link, mono, narrow, pager, place, table, tile} from '../widgets.js';

const pageSize = 50;
/** How long typing must pause before the server is asked. */
const typingPause = 150;

/** lastFleetAddress is the fleet with the filter that this tab last had. */
export const lastFleetAddress = () => sessionStorage.getItem('fleet') ?? '#/';

/** @param {URLSearchParams} parameters */
function remember(parameters) {
  sessionStorage.setItem('fleet', `#/${query({filter: parameters.get('filter'), health: parameters.get('health')})}`);
  byId('to-clusters').setAttribute('href', lastFleetAddress());
}

/** @param {Api<'ClusterHealth'>} cluster */
function row(cluster) {
  const {cause} = cluster;
  return [
    el('strong', link('clusters', cluster.name)), healthBadges(cluster),
    cause && [el('div', cause.reason, cause.code && ` (${cause.code})`), el('.muted.clamp', cause.message)],
    [el('.nowrap', place(cluster)), el('.muted', mono(cluster.account))], chips(cluster.labels), when(cluster.since),
  ];
}

/** @param {Starter[]} starters */
const welcome = starters => card('There are no clusters yet',
  el('p', 'Start from one of these. Put in your own account, save it as dev.yaml, and run ', el('code', 'berth apply -f dev.yaml'),
    mayPlan() ? '. Or plan it here, and see what it would make before anything is made.' : '.'),
  el('.starters', starters.map(({cloud, text}) => el('div', el('h3', cloud), code(text),
    mayPlan() && el('a.button', {href: route`#/plans/new?starter=${cloud}`}, `Plan one on ${cloud}`)))));

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function fleet(visit) {
  const firstFilter = visit.query.get('filter') ?? '';
  let typing = 0;
  const oninput = (/** @type {InputEvent} */ event) => {
    const {value} = /** @type {HTMLInputElement} */ (event.target);
    visit.query.set('filter', value);
    remember(visit.query);
    clearTimeout(typing);
    typing = setTimeout(() => narrow(visit, 'filter', value), typingPause);
  };
  visit.signal.addEventListener('abort', () => clearTimeout(typing));

  /** @type {(page: Api<'Fleet'>, chosen: string) => Content} */
  const list = (page, chosen) => [
    el('.tiles', each(page.counts, ({health, title, count: n}) => tile({
      title, n, tone: healthTone(health), pressed: chosen === health, onclick: () => narrow(visit, 'health', chosen === health ? '' : health),
    }))),
    el('input', {
      id: 'filter', type: 'search', value: firstFilter, maxlength: 700, 'aria-label': 'Filter', autocapitalize: 'off', oninput,
      placeholder: 'Filter by any word, or env=prod',
    }),
    el('section.card.flush', any(page.items)
      ? table(['Cluster', 'Health', 'Cause', 'Where', 'Labels', 'Since'], page.items, cluster => cluster.name, row)
      : empty('No cluster matches.')),
    pager(visit.query, page.nextCursor),
  ];

  const load = async () => {
    remember(visit.query);
    const health = visit.query.get('health') ?? '';
    /** @type {Api<'Fleet'>} */
    const page = await get(`v1/fleet${query({limit: pageSize, search: visit.query.get('filter'), health, cursor: visit.query.get('cursor')})}`);
    /** @type {Starter[] | null} */
    const starters = page.total === 0 ? await get('console/starters') : null;
    const matching = (page.counts ?? []).filter(one => !health || one.health === health).reduce((sum, one) => sum + one.count, 0);
    const narrowed = matching + (page.unlisted ?? 0) < page.total;
    return () => [
      heading('Fleet', el('span', {role: 'status'}, narrowed && `${matching.toLocaleString('en')} of `, count(page.total, 'cluster'))),
      page.unlisted ? callout('warn', `Not listed or counted yet: ${count(page.unlisted, 'cluster')} that an earlier release wrote last. berth get lists them.`) : null,
      starters ? welcome(starters) : list(page, health),
    ];
  };
  return {title: 'Fleet', watch: ['fleet'], load};
}

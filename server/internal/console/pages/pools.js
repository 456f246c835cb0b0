// The address pools, and what is taken of one.
import {action} from '../actions.js';
import {call, get, hasRole, query, route} from '../api.js';
import {el} from '../dom.js';
import {any, badge, card, each, empty, growing, heading, link, meter, mono, muted, pager, table} from '../widgets.js';

/** @param {string[] | null} ranges */
const rangeChips = ranges => each(ranges, range => el('span.chip', {key: range}, range));

/** @param {Api<'Pool'>} pool */
function use({addresses, freeAddresses}) {
  const nearlyFull = freeAddresses < addresses / 10;
  return [
    meter(addresses, [[nearlyFull ? 'bad' : 'busy', addresses - freeAddresses]]),
    muted(`${freeAddresses.toLocaleString('en')} of ${addresses.toLocaleString('en')} addresses are free`),
  ];
}

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function pools(visit) {
  const load = async () => {
    /** @type {Api<'ListPool'>} */
    const page = await get(`v1/pools${query({limit: 50, cursor: visit.query.get('cursor')})}`);
    return () => [
      heading('Pools', 'The addresses from which new networks take their ranges'),
      el('section.card.flush', any(page.items)
        ? table(['Pool', 'Ranges', 'Use'], page.items, one => one.name, one => [el('strong', link('pools', one.name)), rangeChips(one.ranges), use(one)])
        : empty('There is no pool. An admin makes one with ', el('code', 'berth pools set'), '.')),
      pager(visit.query, page.nextCursor),
    ];
  };
  return {title: 'Pools', watch: ['pools', 'fleet'], load};
}

/** @type {(visit: Visit, taken: Api<'Taken'>) => Content} */
function holders(visit, {cidr, state, clusters, others}) {
  const forgotten = state === 'retained' || state === 'abandoned';
  /** @param {string} cluster */
  const release = cluster => hasRole('admin') && action(visit, {
    label: `Release ${cluster}`, question: `Release the ranges of ${cluster}, such as ${cidr}?`,
    details: 'Do this only if its network is gone. The pool may then give the same addresses to a new cluster.',
    send: async () => {
      await call('DELETE', route`v1/pools/${visit.id}/taken/${cluster}`);
      return undefined;
    },
  });
  /** @param {string} cluster */
  const holder = cluster => state === 'orphaned' ? el('a', {href: '#/orphans'}, cluster) : link('clusters', cluster);
  return [each(clusters, name => el('.holder', {key: name}, forgotten ? [name, ' ', release(name)] : holder(name))), others ? muted(`${others} more`) : null];
}

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function pool(visit) {
  const someTaken = growing(visit, 200);
  /** @param {Api<'Taken'>[]} list */
  const takenTable = list => table(['Range', 'State', 'Clusters', 'Origin'], list, one => `${one.cidr} ${one.state} ${one.origin}`, one =>
    [mono(one.cidr), badge(one.state === 'active' ? 'good' : 'warn', one.state), holders(visit, one), one.origin]);
  const load = async () => {
    /** @type {Api<'Pool'>} */
    const shown = await get(route`v1/pools/${visit.id}`);
    return () => [
      heading(`Pool ${shown.name}`, rangeChips(shown.ranges)),
      card('Use', use(shown), el('p.note', any(shown.free) ? ['Free: ', rangeChips(shown.free)] : 'The pool is full.')),
      card('Taken', any(shown.taken) ? someTaken(shown.taken ?? [], takenTable) : empty('Nothing is taken.')),
    ];
  };
  return {title: `Pool ${visit.id}`, watch: ['pools', 'clusters'], load};
}

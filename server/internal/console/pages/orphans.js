// What deleted clusters left behind.
import {action, allows} from '../actions.js';
import {get, query, route} from '../api.js';
import {el} from '../dom.js';
import {when} from '../time.js';
import {any, badge, count, each, empty, heading, link, mono, muted, pager, place, table, typeName} from '../widgets.js';
import {started} from './operations.js';

/**
 * why falls back on the code's meaning, for orphans from before berth kept their messages.
 * @param {Api<'Orphan'>} orphan
 */
function why({code, message}) {
  const blocked = code === 'Blocked';
  return [badge(blocked ? 'idle' : 'bad', code), ' ', muted(message ?? (blocked && 'berth has not tried to delete it, since another of these must go first'))];
}

/** @type {(visit: Visit, orphans: Api<'Orphans'>) => View} */
function leftBy(visit, orphans) {
  const {cluster, account, since, nextAttempt, operation, roles} = orphans;
  const path = route`v1/orphans/${cluster}`;
  // The causes come before what only waits for them.
  const resources = (orphans.resources ?? []).toSorted((a, b) => Number(a.code === 'Blocked') - Number(b.code === 'Blocked'));
  const some = count(resources.length, 'resource');
  return el('section.card', {key: orphans.uid},
    el('.heading',
      el('div', el('h2', cluster),
        el('p.muted', `${place(orphans)} · ${account} · ${some} · deleted `, when(since), nextAttempt ? [' · next try ', when(nextAttempt)] : ' · berth is not trying by itself'),
        any(roles) && el('p.muted', 'berth acts as ', mono(roles?.join(', '))),
        el('p', operation && [link('operations', operation, 'The operation that failed'), ' · '], el('a', {href: route`#/operations?cluster=${cluster}`}, 'All its operations'))),
      el('.actions',
        allows(orphans, 'retry') && action(visit, {label: 'Retry now', send: () => started('POST', `${path}/retry`)}),
        allows(orphans, 'abandon') && action(visit, {
          label: 'Give up', question: `Give up on ${some} of ${cluster}?`, basis: resources.map(({id}) => id).sort(), send: () => started('DELETE', path),
          details: [
            el('p', `These stay in ${account}, may go on being billed, and berth forgets them:`),
            el('ul', resources.map(({type, id}) => el('li', `${typeName(type)} `, mono(id)))),
          ],
        }))),
    table(['Resource', 'Type', 'ID', 'Why'], resources, ({name, id}) => `${name} ${id}`, one => [el('strong', one.name), typeName(one.type), mono(one.id), why(one)]));
}

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function orphans(visit) {
  const load = async () => {
    /** @type {Api<'ListOrphans'>} */
    const page = await get(`v1/orphans${query({limit: 20, cursor: visit.query.get('cursor')})}`);
    return () => [
      heading('Orphans', 'What deleted clusters left behind'),
      any(page.items) ? each(page.items, one => leftBy(visit, one)) : el('section.card', empty('Nothing was left behind.')),
      pager(visit.query, page.nextCursor),
    ];
  };
  return {title: 'Orphans', watch: ['clusters'], load};
}

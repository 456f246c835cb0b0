// A cluster's revisions, and the way back to one of them: a preview first, then the rollback.
import {action, allows, ask, faults} from '../actions.js';
import {call, get, problemOf, query, route} from '../api.js';
import {effectList, grave, specDifferences} from '../changes.js';
import {difference} from '../difference.js';
import {byId, el} from '../dom.js';
import {when} from '../time.js';
import {any, badge, callout, code, each, heading, link, muted, pager, shortID} from '../widgets.js';
import {previewResult} from './operation.js';

/**
 * Review is a rollback that the user is looking at. etag is that of the cluster which was previewed.
 * @typedef {{to: Api<'Revision'>, etag: string, preview: string}} Review
 */

/**
 * rollBack asks for no consent at first. If the server then lists losses, it asks the user about exactly those.
 * @type {(name: string, review: Review) => Promise<string | undefined>}
 */
async function rollBack(name, {to, etag}) {
  const path = route`v1/clusters/${name}/rollback?to=${to.generation}`;
  try {
    await call('POST', path, {etag});
  } catch (error) {
    if (problemOf(error)?.code !== 'DestructiveChange') throw error;
    if (!await ask('Delete and roll back', 'This rollback deletes or replaces resources. Go on?', faults(error))) return undefined;
    await call('POST', `${path}&allowDestructive=true`, {etag});
  }
  return route`#/clusters/${name}`;
}

/** @type {(visit: Visit, review: Review, preview: Api<'Operation'>, now: Current) => View} */
function reviewCard(visit, review, preview, now) {
  const {generation, spec, labels} = review.to;
  // A rollback lifts no protection, and gives nothing back that was adopted.
  const kept = {deletionProtection: spec.deletionProtection || now.cluster.spec.deletionProtection, adopt: spec.adopt ?? now.cluster.spec.adopt};
  const outdated = review.etag !== now.etag;
  return el('section.card.review', {id: 'review', tabindex: -1},
    el('h2', `What a rollback to generation ${generation} would do`),
    outdated && callout('warn', 'The cluster has changed since this preview. Preview the rollback again.'),
    difference('', {labels: now.cluster.labels ?? {}, spec: now.cluster.spec}, {labels: labels ?? {}, spec: {...spec, ...kept}}),
    el('p.legend', '− now, + afterwards'),
    preview.error && callout('bad', el('strong', `${preview.error.code}. `), preview.error.message),
    previewResult(preview),
    el('.actions', preview.state === 'succeeded' && !outdated && action(visit, {
      label: 'Roll back', primary: true, question: `Roll ${visit.id} back to generation ${generation}?`,
      details: any(grave(preview.effects)) && effectList(grave(preview.effects)), basis: now.etag, send: () => rollBack(visit.id, review),
    })));
}

/** @typedef {{cluster: Api<'StoredCluster'>, etag: string}} Current */

/**
 * current is null for a cluster that has been deleted. Its history outlives it.
 * @param {string} path
 * @returns {Promise<Current | null>}
 */
async function current(path) {
  try {
    // The ETag is read first, so that it is never newer than the spec that is shown with it.
    /** @type {Api<'Picture'>} */
    const {etag} = await get(`${path}/picture`);
    return {etag, cluster: await get(path)};
  } catch (error) {
    if (problemOf(error)?.status === 404) return null;
    throw error;
  }
}

/** @type {(revision: Api<'Revision'>, tag: Content, button: Content) => View} */
const revisionCard = (revision, tag, button) => el('section.card', {key: `${revision.uid} ${revision.createdAt}`},
  el('.heading',
    el('div', el('h2', `Generation ${revision.generation} `, tag), el('p.muted', revision.requestedBy && `by ${revision.requestedBy} `, when(revision.createdAt),
      revision.plan && [' · ', link('plans', revision.plan, `plan ${shortID(revision.plan)}`)],
      revision.rollout && [' · ', link('rollouts', revision.rollout, `rollout ${shortID(revision.rollout)}`)])),
    el('.actions', button)),
  revision.message && el('p', revision.message),
  specDifferences(revision.differences),
  el('details', el('summary', muted('The whole spec')), code(JSON.stringify({labels: revision.labels ?? {}, spec: revision.spec}, null, 2))));

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function history(visit) {
  const path = route`v1/clusters/${visit.id}`;
  /** @type {Review | null} */
  let review = null;

  /** @type {(to: Api<'Revision'>, etag: string) => View} */
  const previewButton = (to, etag) => action(visit, {
    label: `Preview a rollback to ${to.generation}`,
    send: async () => {
      /** @type {Api<'Operation'>} */
      const preview = await call('POST', `${path}/preview?of=rollback&to=${to.generation}`);
      review = {to, etag, preview: preview.id};
      await visit.reload();
      byId('review')?.focus();
      return undefined;
    },
  });

  const load = async () => {
    const shown = review;
    const cursor = visit.query.get('cursor');
    const now = await current(path);
    /** @type {[Api<'ListRevision'>, Api<'Operation'> | null]} */
    const [page, preview] = await Promise.all([get(`${path}/revisions${query({limit: 20, cursor})}`), shown && get(route`v1/operations/${shown.preview}`)]);
    return () => [
      heading(`History of ${visit.id}`, now ? ['Newest first · ', link('clusters', visit.id, 'back to the cluster')] : 'The cluster has been deleted.'),
      shown && preview && now && reviewCard(visit, shown, preview, now),
      each(page.items, (revision, i) => {
        const former = now !== null && revision.uid !== now.cluster.uid;
        const tag = former ? badge('idle', 'an earlier cluster of this name') : now && i === 0 && !cursor && badge('busy', 'current');
        return revisionCard(revision, tag, now && allows(revision, 'rollback') && previewButton(revision, now.etag));
      }),
      pager(visit.query, page.nextCursor),
    ];
  };
  return {title: `History of ${visit.id}`, watch: [`clusters/${visit.id}`], load};
}

// The list of operations.
import {call, get, query, route} from '../api.js';
import {el} from '../dom.js';
import {span, when} from '../time.js';
import {any, badge, count, empty, heading, link, muted, pager, state, table} from '../widgets.js';

/** @param {Api<'Operation'>} op */
export const live = op => op.state === 'queued' || op.state === 'running';

/** @param {Api<'Operation'>} op */
export function stateOf(op) {
  if (op.state === 'succeeded' && any(abandoned(op))) return badge('warn', 'left resources');
  return state(live(op) && op.cancelledBy ? 'cancelling' : op.state);
}

/** @param {Api<'Operation'>} op */
export const took = ({startedAt, finishedAt}) => startedAt && finishedAt && span(Date.parse(finishedAt) - Date.parse(startedAt));

/** @param {Api<'Operation'>} op */
export const changes = ({summary}) => Object.entries(summary).filter(([op, n]) => op !== 'same' && n > 0).map(([op, n]) => `${op} ${n}`).join(', ');

/** @param {Api<'Operation'>} op */
export const abandoned = ({left}) => (left ?? []).filter(resource => resource.owned);

/**
 * started makes a request that starts an operation, and returns that operation's address.
 * @param {string} method
 * @param {string} path
 * @param {{etag?: string}} [options]
 */
export async function started(method, path, options) {
  /** @type {Api<'Operation'>} */
  const op = await call(method, path, options);
  return route`#/operations/${op.id}`;
}

/** @param {Api<'Operation'>} op */
function result(op) {
  const drifted = op.conditions?.find(({type}) => type === 'Drifted');
  return [
    op.error?.message,
    op.kind === 'refresh' && op.state === 'succeeded' ? drifted?.message : changes(op),
    op.cancelledBy && `${op.cancelledBy} asked to cancel`,
    any(abandoned(op)) && `${count(abandoned(op).length, 'resource')} left in the cloud`,
  ].filter(Boolean).join('; ');
}

/** @type {(items: Api<'Operation'>[] | null, withCluster: boolean) => View} */
export function operationTable(items, withCluster) {
  if (!any(items)) return empty('There are no operations.');
  return table(['Operation', 'State', 'Result', 'By', 'Took', 'When'], items, op => op.id, op => [
    el('strong', link('operations', op.id, withCluster ? `${op.kind} of ${op.cluster}` : op.kind)), stateOf(op),
    result(op) && muted(result(op)), op.requestedBy, took(op), when(op.createdAt),
  ]);
}

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function operations(visit) {
  const cluster = visit.query.get('cluster');
  const load = async () => {
    /** @type {Api<'ListOperation'>} */
    const page = await get(`v1/operations${query({limit: 50, cluster, cursor: visit.query.get('cursor')})}`);
    return () => [
      heading(cluster ? `Operations of ${cluster}` : 'Operations', 'Newest first'),
      el('section.card.flush', operationTable(page.items, true)),
      pager(visit.query, page.nextCursor),
    ];
  };
  return {title: 'Operations', watch: [cluster ? `clusters/${cluster}` : 'clusters'], load};
}

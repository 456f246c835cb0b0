// The form that makes a plan from typed clusters.
import {action} from '../actions.js';
import {call, get, mayPlan, query, route} from '../api.js';
import {el} from '../dom.js';
import {draftOf, editor} from '../editor.js';
import {empty, heading} from '../widgets.js';

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function newPlan(visit) {
  const chosen = visit.query.get('starter') ?? '';

  const makeView = async () => {
    /** @type {Starter[]} */
    const starters = await get('console/starters');
    const draft = draftOf(`plan ${chosen}`, starters.find(({cloud}) => cloud === chosen)?.text ?? '');
    const fields = editor(draft, 'Clusters, in YAML or JSON, with --- between them');
    const send = async () => {
      /** @type {Api<'PlanRequest'>} */
      const request = {files: [{name: 'the console', text: draft.text}]};
      /** @type {Api<'Plan'>} */
      const plan = await call('POST', `v1/plans${query({message: draft.message})}`, {body: JSON.stringify(request)});
      return route`#/plans/${plan.id}`;
    };
    return () => [
      heading('New plan', 'A plan changes nothing until someone applies it. Each cluster that you give replaces the whole of its spec and labels.'),
      el('section.card', mayPlan() ? [
        el('p.muted', 'Start from an example:', starters.map(({cloud}) => [' ', el('a.button', {href: route`#/plans/new?starter=${cloud}`}, cloud)])),
        fields(),
        el('.actions', action(visit, {label: 'Make the plan', primary: true, send})),
      ] : empty('Making a plan needs the role planner.')),
    ];
  };

  /** @type {(() => Content) | undefined} */
  let view;
  const load = async () => {
    view ??= await makeView();
    return view;
  };
  return {title: 'New plan', watch: ['plans'], load};
}

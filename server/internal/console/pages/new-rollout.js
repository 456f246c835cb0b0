// The form that starts a rollout. Only a text whose dry run has been shown can be started.
import {action, notify} from '../actions.js';
import {call, hasRole, mayPlan, query, route} from '../api.js';
import {effectList, fleetChangeView, grave, tally, weighty} from '../changes.js';
import {el} from '../dom.js';
import {draftOf, editor} from '../editor.js';
import {any, empty, heading} from '../widgets.js';

const example = `selector: env=dev
patch:
  spec:
    tags: {team: payments}
strategy: {firstWave: 1, maxWave: 25, maxFailures: 0}
`;

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function newRollout(visit) {
  const draft = draftOf('rollout', example);
  const fields = editor(draft, 'The selector, the patch and the strategy, in YAML or JSON', () => visit.redraw());
  const fleetChange = fleetChangeView(visit);
  /** @type {{text: string, change: Api<'FleetChange'>} | null} */
  let tried = null;

  const dryRun = async () => {
    const {text} = draft;
    tried = null;
    tried = {text, change: await call('POST', 'v1/rollouts?dryRun=true', {body: text})};
    return undefined;
  };

  /** @param {{text: string, change: Api<'FleetChange'>}} shown */
  const startButton = ({text, change}) => hasRole('operator', 'admin') && change.clusters?.some(one => one.action === 'update') && action(visit, {
    label: 'Start the rollout', primary: true, question: `Start this rollout: ${tally(change)}?`,
    details: [el('p', 'It goes in waves.'), any(grave(change.effects)) && effectList(grave(change.effects)), weighty(change)],
    send: async () => {
      // A rollout takes the clusters that match when it starts, so the dry run must still hold.
      await dryRun();
      if (JSON.stringify(tried) !== JSON.stringify({text, change})) {
        notify('Nothing was done, since the fleet has changed. Look at the new dry run.');
        return undefined;
      }
      /** @type {Api<'Rollout'>} */
      const rollout = await call('POST', `v1/rollouts${query({message: draft.message})}`, {body: text});
      return route`#/rollouts/${rollout.id}`;
    },
  });

  const view = () => {
    const shown = tried?.text === draft.text ? tried : null;
    return [
      heading('New rollout', 'One patch for every cluster that a selector matches. Lists are merged by name.'),
      el('section.card', mayPlan()
        ? [fields(), el('.actions', action(visit, {label: 'Dry run', primary: !shown, send: dryRun}), shown && startButton(shown))]
        : empty('A dry run needs the role planner, and a rollout the role operator.')),
      shown && fleetChange(shown.change),
    ];
  };
  return {title: 'New rollout', watch: ['rollouts'], load: async () => view};
}

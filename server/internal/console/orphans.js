import {action, all, route} from './api.js';
import {badge, count, el, empty, heading, shortID, table, typeName, when} from './dom.js';

function left({cluster, since, nextAttempt, resources}) {
  const path = route`v1/orphans/${cluster}`;
  return el('section.card',
    el('.heading',
      el('div', el('h2', cluster), el('p.muted', `${count(resources.length, 'resource')} · deleted `, when(since), nextAttempt && [' · next try ', when(nextAttempt)])),
      el('.actions', action('operator', 'Retry now', 'POST', `${path}/retry`), action('admin', 'Give up', 'DELETE', path, {
        question: `Give up on ${count(resources.length, 'resource')} of ${cluster}? They stay in the cloud, may go on being billed, and berth forgets them.`,
      }))),
    table(['Resource', 'Type', 'ID', 'Why'], resources.map(r => [r.name, typeName(r.type), shortID(r.id), [badge('bad', r.code), ' ', el('span.muted', r.message)]])));
}

export async function orphans() {
  const list = await all('v1/orphans');
  return [heading('Orphans', 'What deleted clusters left behind. berth goes on trying to remove it.'), list.length ? list.map(left) : el('section.card', empty('Nothing was left behind.'))];
}

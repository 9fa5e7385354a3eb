// Draws the backends' times as bars.
import { count } from '../words.mjs';

// A bar longer than this many times the shortest runs off the scale, or it would flatten the others.
const SCALE_RANGE = 12;

const format = (number) => number.toLocaleString('en', { maximumFractionDigits: number < 100 ? 1 : 0 });

function stateOf({ ms, error, isRunning }) {
  if (error) return 'failed';
  if (ms !== undefined) return 'timed';
  return isRunning ? 'running' : 'waiting';
}

/** A row is one of BACKENDS, with as much as its worker has reported. */
export function drawBars(list, template, rows) {
  const times = rows.map(({ ms }) => ms).filter((ms) => ms !== undefined);
  const fastest = Math.min(...times);
  const onScale = Math.max(...times.filter((ms) => ms <= SCALE_RANGE * fastest));
  const scale = onScale < Math.max(...times) ? 1.25 * onScale : onScale;

  const items = rows.map((row) => {
    const { name, isOurs, detail, faces, ms, error } = row;
    const item = template.content.firstElementChild.cloneNode(true);
    const part = (className) => item.querySelector(`.${className}`);
    const state = stateOf(row);
    Object.assign(item.dataset, { name, state });
    item.classList.toggle('ours', Boolean(isOurs));
    part('name').textContent = name;
    part('detail').textContent = error ?? (faces ? `${detail} · ${count(faces.length, 'face')}` : '');
    part('time').textContent = { failed: 'unavailable', running: 'timing…', waiting: 'waiting' }[state];
    if (state !== 'timed') return item;
    part('time').textContent = `${format(ms)} ms`;
    if (times.length > 1)
      part('ratio').textContent = ms === fastest ? 'fastest' : `${format(ms / fastest)}× as long`;
    part('bar').style.width = `${100 * Math.min(1, ms / scale)}%`;
    part('bar').classList.toggle('cut', ms > scale);
    return item;
  });
  list.replaceChildren(...items);
}

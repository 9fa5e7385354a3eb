// The process of one backend. It answers the same calls as in-page.mjs.
import * as tf from '@tensorflow/tfjs';
import { readModel } from '../harness/assets.mjs';
import { startBackend } from '../harness/backends.mjs';
import { answerCalls } from './process.mjs';
import { timeCase } from './time-case.mjs';

/** Also reports the cores that were busy, which shows whether a backend kept to its threads. */
async function time(request) {
  const [cpu, start] = [process.cpuUsage(), performance.now()];
  const result = await timeCase(tf, readModel, request);
  const { user, system } = process.cpuUsage(cpu);
  return { ...result, busyCores: (user + system) / 1000 / (performance.now() - start) };
}

answerCalls({ start: startBackend, time });

import { findBrowser } from './find-browser.mjs';

/** The path of the user's Firefox. */
export const findFirefox = () =>
  findBrowser({
    name: 'Firefox',
    programs: ['firefox-esr', 'firefox'],
    macApps: ['/Applications/Firefox.app/Contents/MacOS/firefox'],
  });

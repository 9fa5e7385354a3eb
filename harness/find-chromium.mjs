import { findBrowser } from './find-browser.mjs';

/** The path of the user's Chromium or Chrome. */
export const findChromium = () =>
  findBrowser({
    name: 'Chromium',
    programs: ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'],
    macApps: ['Chromium', 'Google Chrome'].map((app) => `/Applications/${app}.app/Contents/MacOS/${app}`),
  });

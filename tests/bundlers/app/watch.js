// The first script of every page. It sends the page's result to the server, or the first error.
const violations = [];
addEventListener('securitypolicyviolation', ({ blockedURI }) => violations.push(blockedURI));

globalThis.report = async (result) => {
  await fetch('/report', { method: 'POST', body: JSON.stringify({ ...result, violations }) });
  close();
};

// Capturing, to hear of a script that did not load.
addEventListener('error', ({ message, target }) => report({ error: message ?? `no ${target.src}` }), true);
addEventListener('unhandledrejection', ({ reason }) => report({ error: String(reason) }));

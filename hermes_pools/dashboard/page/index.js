// The dashboard loads this as a plain script, and wants the tab registered before it ends. The rest are ES modules.
(() => {
  const { React } = window.__HERMES_PLUGIN_SDK__;
  const app = new URL("app.js", /** @type {HTMLScriptElement} */ (document.currentScript).src).href;
  const Failed = () =>
    React.createElement(
      "p",
      { role: "alert" },
      "The Pools tab could not be loaded. Reload the page. If that does not help, set the plugin up again.",
    );
  const App = React.lazy(() => import(app).catch(() => ({ default: Failed })));
  const Tab = () => React.createElement(React.Suspense, { fallback: "Loading the pools…" }, React.createElement(App));
  window.__HERMES_PLUGINS__.register("hermes-pools", Tab);
})();

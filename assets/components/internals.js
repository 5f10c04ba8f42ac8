// The scripts' every use of Streamlit, plotly and Vega beyond their public API. It is put in front of them.
const testId = (id) => `[data-testid=${id}]`;
const PARTS = {
  app: testId("stApp"),
  scroller: testId("stMain"),
  body: `${testId("stMainBlockContainer")} > *`,
  result: `.st-key-main > * > * > ${testId("stColumn")}:last-child > *`,
  verdict: `.st-key-main ${testId("stAlert")}`,
  element: testId("stElementContainer"),
  link: testId("stPageLink-NavLink"),
  textBox: "textarea, input:is([type=text], [type=number]):not([role=combobox])",
  stale: "[data-stale=true]",
  altair: testId("stVegaLiteChart"),
};
const STATES = ["data-test-connection-state", "data-test-script-state"];

const app = () => document.querySelector(PARTS.app);
const isConnected = () => app().getAttribute(STATES[0]) === "CONNECTED";
const paper = () => getComputedStyle(app()).backgroundColor;
const drawnTraces = (chart) => chart._fullData;
const drawnLayout = (chart) => chart._fullLayout;
const markOf = (node) => node.__data__;

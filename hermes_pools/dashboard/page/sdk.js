// Hermes' own React and components. Text only ever reaches the page as a child of an element, and never as markup.
const sdk = window.__HERMES_PLUGIN_SDK__;

export const { React, fetchJSON } = sdk;
export const { Badge, Button, Card, Checkbox, Input, TabsList, TabsTrigger } = sdk.components;
export const {
  createContext,
  useContext,
  useEffect,
  useId,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
  useSyncExternalStore,
} = React;
export const h = React.createElement;

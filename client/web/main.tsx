import { createRoot } from "react-dom/client";
import { Live } from "../rpc/live.ts";
import { LiveContext } from "../rpc/live-hooks.ts";
import { App } from "./app.tsx";
import { connect } from "./connection.ts";
import "./style.css";

createRoot(document.getElementById("root") as HTMLElement).render(
  <LiveContext value={new Live(connect)}>
    <App />
  </LiveContext>,
);

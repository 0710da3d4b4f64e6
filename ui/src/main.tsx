import "@fontsource-variable/inter";
import "./styles/tokens.css";
import "./styles/base.css";

import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { useHashLocation } from "wouter/use-hash-location";
import { CopyDialog } from "./components/CopyDialog";
import { ignoreDoubleClicks } from "./components/doubleClicks";
import { goLive, queryClient } from "./data/live";
import { Shell } from "./shell/Shell";

ignoreDoubleClicks();
await goLive();

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <Router hook={useHashLocation}>
        <Shell />
      </Router>
      <CopyDialog />
    </QueryClientProvider>
  </StrictMode>,
);

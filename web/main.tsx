import { render } from "preact";
import { Router } from "wouter-preact";
import { resumeSession, session } from "./api/session.ts";
import { Shell } from "./shell/shell.tsx";
import { SignIn } from "./shell/sign-in.tsx";
import { applyTheme } from "./shell/theme.ts";
import type { VNode } from "preact";

function App(): VNode | null {
  const now = session.value;
  if (now.state === "starting") return null;
  if (now.state === "out") return <SignIn problem={now.problem} />;
  return (
    <Router base="/ui">
      <Shell key={now.identity.user} identity={now.identity} />
    </Router>
  );
}

applyTheme();
void resumeSession();
render(<App />, document.body);

import { render, type VNode } from "preact";
import { Router } from "wouter-preact";
import { resumeSession, session } from "./api/session.ts";
import { Failed } from "./parts/states.tsx";
import { Shell } from "./shell/shell.tsx";
import { SignIn } from "./shell/sign-in.tsx";
import { applyTheme } from "./shell/theme.ts";

function App(): VNode {
  const now = session.value;
  if (now.state === "starting") {
    return <main class="sign-in">{now.failure && <Failed failure={now.failure} />}</main>;
  }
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

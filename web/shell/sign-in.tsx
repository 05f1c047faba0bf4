import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Explanation } from "../api/http.ts";
import { signInWith } from "../api/session.ts";
import { Notice } from "../parts/states.tsx";
import { sentence } from "../parts/words.ts";
import { Brand } from "./sidebar.tsx";

export function SignIn({ problem }: { problem?: Explanation }): VNode {
  const [token, setToken] = useState("");
  useEffect(() => {
    document.title = "Sign in · tend";
    document.querySelector("input")?.focus();
  }, []);
  const submit = (event: Event): void => {
    event.preventDefault();
    void signInWith(token.trim());
  };
  return (
    <main class="sign-in">
      <Brand />
      <form class="card" onSubmit={submit}>
        <h1>Sign in</h1>
        <div role="alert">
          {problem && (
            <Notice problem={{ message: sentence(problem.message), remedy: problem.remedy }} />
          )}
        </div>
        <p>This command opens the dashboard as you:</p>
        <code class="command">tend ui</code>
        <label for="token">Or paste a token</label>
        <div class="field">
          <input
            id="token"
            type="password"
            autocomplete="off"
            required
            value={token}
            onInput={({ currentTarget }) => setToken(currentTarget.value)}
          />
        </div>
        <p class="muted">
          <code>tend token create</code> prints one. Only this tab keeps it.
        </p>
        <button class="button primary">Sign in</button>
      </form>
    </main>
  );
}

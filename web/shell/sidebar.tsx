import { Keyboard, LogOut, Moon, Search, Sun, SunMoon } from "lucide-preact";
import type { VNode } from "preact";
import { Link } from "wouter-preact";
import { signOut, type Identity } from "../api/session.ts";
import { labelled } from "../parts/labelled.ts";
import { ClusterState } from "./connection.tsx";
import { NamespacePicker, type NamespaceChoice } from "./namespace.tsx";
import type { Place } from "./place.ts";
import { pathOfSection, SECTIONS } from "./sections.ts";
import { nextTheme, theme } from "./theme.ts";

const THEME_ICONS = { system: SunMoon, light: Sun, dark: Moon };

export function Sidebar(props: {
  identity: Identity;
  place: Place;
  choice: NamespaceChoice;
  onHelp: () => void;
}): VNode {
  const { identity, place, choice } = props;
  const ThemeIcon = THEME_ICONS[theme.value];
  const current = (plural: string): "page" | undefined =>
    place.plural === plural ? "page" : undefined;
  return (
    <div class="sidebar">
      <Brand />
      <NamespacePicker {...choice} />
      <nav aria-label="Views">
        <Link href="/search" aria-current={current("search")}>
          <Search aria-hidden /> Search <kbd aria-hidden>/</kbd>
        </Link>
        {SECTIONS.map((section) => (
          <Link
            key={section.plural}
            href={pathOfSection(section, choice.namespace)}
            aria-current={current(section.plural)}
          >
            <section.icon aria-hidden /> {section.title}
          </Link>
        ))}
      </nav>
      {identity.grants.length > 0 && <ClusterState />}
      <footer>
        <span class="user" title={`Signed in until ${new Date(identity.expiresAt).toString()}`}>
          {identity.user}
        </span>
        <button class="icon-button" {...labelled(`Theme: ${theme.value}`)} onClick={nextTheme}>
          <ThemeIcon aria-hidden />
        </button>
        <button class="icon-button" {...labelled("Keyboard shortcuts")} onClick={props.onHelp}>
          <Keyboard aria-hidden />
        </button>
        <button class="icon-button" {...labelled("Sign out")} onClick={() => void signOut()}>
          <LogOut aria-hidden />
        </button>
      </footer>
    </div>
  );
}

export function Brand(): VNode {
  return (
    <div class="brand">
      <img src="/ui/icon.svg" alt="" /> tend
    </div>
  );
}

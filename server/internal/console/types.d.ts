// The types that all of the console's files share. make lint-console generates those of the API.
import type {components} from '../../../bin/openapi.d.ts';

declare global {
  /** Api<'Picture'> is the schema of that name in the server's OpenAPI document. */
  type Api<Name extends keyof components['schemas']> = components['schemas'][Name];

  /** View describes an element. */
  interface View {
    tag: string;
    attributes: Attributes;
    content: Content;
  }

  /** Content is what an element holds. Anything that is falsy, other than 0, shows nothing. */
  type Content = View | string | number | boolean | null | undefined | Content[];

  /** Attributes that begin with "on" are handlers. key tells the items of a list apart. */
  interface Attributes {
    [name: string]: string | number | boolean | null | undefined | ((event: never) => unknown);
  }

  type Tone = 'good' | 'warn' | 'bad' | 'busy' | 'idle';

  /** Visit lasts from when the address names a page until it names another. */
  interface Visit {
    /** id is the part of the address after the section. */
    id: string;
    query: URLSearchParams;
    signal: AbortSignal;
    /** redraw shows what the page has. reload first asks the server again. */
    redraw(): void;
    reload(): Promise<void>;
  }

  interface Page {
    title: string;
    /** watch names the subjects whose changes make the page load again. */
    watch: string[];
    /** load asks the server, and returns the function that draws the answers. */
    load(): Promise<() => Content>;
    /** follow opens the page's own streams. It is called again whenever the connection has been lost. */
    follow?(signal: AbortSignal): void;
  }

  /** Session is the answer of /console/session. */
  interface Session {
    caller: Api<'Caller'> | null;
    csrf?: string;
    sandbox: boolean;
    ended?: boolean;
  }

  /** Starter is an entry of /console/starters. */
  interface Starter {
    cloud: string;
    text: string;
  }
}

// Every option of a job. The engine validates them, so a bad value gets the same message as in the CLI.
import { html, nothing, type TemplateResult } from "lit";
import type { Columns, Method, Options, RecipeOptions, Representation } from "../../engine/driftloupe.js";
import { pickFiles } from "../dropped.ts";
import type { Page } from "../page.ts";
import { checkbox, entries, select, table, typed } from "./parts.ts";

type SettingsPage = Pick<Page, "options" | "recipe" | "results" | "slots" | "configure" | "take" | "clear">;

const REPRESENTATIONS: Record<Representation, string> = {
  attribution: "Attributions",
  softmax: "Softmax",
  embedding: "Embedding",
  pixels: "Pixels",
  pca: "PCA",
  srp: "Random projection",
  properties: "Properties",
  encoder: "Your encoder",
};

function field(name: string, control: unknown): TemplateResult {
  return html`<label class="field">${name}${control}</label>`;
}

/** An empty field stands for the default, which is its placeholder. */
function text(name: string, value: unknown, placeholder: string, set: (text?: string) => void): TemplateResult {
  const shown = Array.isArray(value) ? value.join(", ") : `${value ?? ""}`;
  const change = (event: Event): void => set(typed(event).trim() || undefined);
  return field(name, html`<input type="text" .value=${shown} placeholder=${placeholder} @change=${change} />`);
}

function numeric(name: string, value: unknown, placeholder: string, set: (value?: number) => void): TemplateResult {
  return text(name, value, placeholder, (text) => set(text ? Number(text.replace(/^0,/, "0.")) : undefined));
}

function list(name: string, value: unknown, set: (values?: number[]) => void): TemplateResult {
  return text(name, value, "automatic", (typed) =>
    set(
      typed
        ?.replaceAll("−", "-")
        .match(/[^\s,;x×[\]()]+/g)
        ?.map(Number),
    ),
  );
}

function menu<T extends string>(
  name: string,
  value: T | undefined,
  choices: Record<T, string>,
  set: (value?: T) => void,
) {
  return field(
    name,
    select<T | "">([["", "Automatic"], ...entries(choices)], value ?? "", (chosen) => set(chosen || undefined)),
  );
}

function recipeFields(page: SettingsPage): TemplateResult {
  const own = page.options.recipe ?? {};
  const recipe = {
    ...page.recipe?.options,
    ...Object.fromEntries(Object.entries(own).filter(([, it]) => it != null)),
  };
  const set = (change: RecipeOptions): void => page.configure({ recipe: { ...own, ...change } });
  const { columns = {} } = page.options;
  const read = (change: Columns): void => page.configure({ columns: { ...columns, ...change } });
  const scalings = {
    imagenet: "ImageNet",
    unit: "0 to 1",
    signed: "−1 to 1",
    bytes: "0 to 255",
    caffe: "Caffe",
    mnist: "MNIST",
  };
  const filters = {
    nearest: "Nearest",
    box: "Box",
    bilinear: "Bilinear",
    hamming: "Hamming",
    bicubic: "Bicubic",
    lanczos: "Lanczos",
  };
  const label = text("Label column", columns.labelColumn, "automatic", (labelColumn) => read({ labelColumn }));
  const fields = {
    image: [
      list("Height, width", recipe.size, (size) => set({ size })),
      numeric("Centre crop", recipe.crop, "automatic", (crop) => set({ crop })),
      menu("Fit", recipe.fit, { cover: "Cover", stretch: "Stretch", contain: "Contain" }, (fit) => set({ fit })),
      menu("Filter", recipe.interpolation, filters, (interpolation) => set({ interpolation })),
      menu("Scaling", recipe.scaling, scalings, (scaling) => set({ scaling, mean: undefined, std: undefined })),
      list("Mean", recipe.mean, (mean) => set({ mean })),
      list("Deviation", recipe.std, (std) => set({ std })),
      field(
        "Blue first (BGR)",
        checkbox(recipe.bgr ?? false, (bgr) => set({ bgr })),
      ),
    ],
    text: [
      numeric("Most tokens", recipe.maxTokens, "automatic", (maxTokens) => set({ maxTokens })),
      text("Text column", columns.textColumn, "automatic", (textColumn) => read({ textColumn })),
      menu("One text in .txt", columns.textPer, { line: "A line", file: "The file" }, (textPer) => read({ textPer })),
    ],
    tensor: [
      text("Feature columns", columns.featureColumns, "automatic", (names) =>
        read({ featureColumns: names?.split(/\s*,\s*/) }),
      ),
    ],
  };
  // Until a check has got far enough to tell the kind of model, any of these may be what mends it.
  const kind = page.recipe?.kind;
  const reset = (): void => page.configure({ recipe: undefined, columns: undefined });
  return html`<fieldset>
    <legend>Recipe</legend>
    <p class="hint">How a sample becomes the model's input${page.recipe ? `, from ${page.recipe.origin}` : ""}.</p>
    ${kind ? fields[kind] : Object.values(fields)} ${kind === "image" ? nothing : label}
    ${page.options.recipe || page.options.columns ? html`<div><button @click=${reset}>Undo my changes</button></div>` : nothing}
  </fieldset>`;
}

function weightFields(page: SettingsPage): unknown {
  const { layerWeights = {} } = page.options;
  const names = new Set([...(page.results.check?.layers.map(({ name }) => name) ?? []), ...Object.keys(layerWeights)]);
  const fields = Array.from(names, (name) =>
    numeric(name, layerWeights[name], "1", (weight = 1) =>
      page.configure({ layerWeights: { ...layerWeights, [name]: weight } }),
    ),
  );
  return names.size > 0
    ? html`<details><summary>Layer weights</summary><div class="stack scroll weights">${fields}</div></details>`
    : nothing;
}

function groupField(page: SettingsPage): TemplateResult {
  const change = (event: Event): void => page.configure({ group: typed(event).trim() || undefined });
  const usual = ["folder", "camera", "day", "none"].map((name) => html`<option value=${name}></option>`);
  return html`${field(
    "Group by",
    html`<input type="text" list="groupings" .value=${page.options.group ?? ""} placeholder="subfolders" @change=${change} />`,
  )}
    <datalist id="groupings">${usual}</datalist>
    <p class="hint">Samples that were gathered together: folder, camera, day, none, a column, or a pattern on the file name.</p>`;
}

function methodFields(page: SettingsPage): TemplateResult {
  const { options } = page;
  const set = (change: Options): void => page.configure(change);
  const outputs = entries({ probability: "Top probability", logit: "Top logit" });
  return html`<fieldset>
    <legend>Method</legend>
    ${[
      groupField(page),
      numeric("False-alarm rate", options.alpha, "0.05", (alpha) => set({ alpha })),
      numeric("Permutations", options.permutations, "999", (permutations) => set({ permutations })),
      numeric("Samples tested", options.subset, "up to 1000", (subset) => set({ subset })),
      numeric("Seed", options.seed, "0", (seed) => set({ seed })),
      numeric("SVD keep", options.svd, "off", (svd) => set({ svd })),
      numeric("Mini-batch size", options.batchSize, "the whole set", (batchSize) => set({ batchSize })),
      field(
        "Attributions",
        checkbox(options.attributions ?? true, (attributions) => set({ attributions })),
      ),
      field(
        "Attribute the",
        select(outputs, options.of ?? "probability", (of) => set({ of })),
      ),
      numeric("SmoothGrad copies", options.smoothgrad, "off", (smoothgrad) => set({ smoothgrad })),
      weightFields(page),
    ]}
  </fieldset>`;
}

function testFields(page: SettingsPage): TemplateResult {
  const { tests = [], attributions = true } = page.options;
  const column = (method: Method) => ({
    title: method.toUpperCase(),
    cell: ([on]: [Representation, string]) => {
      const name = `${method}:${on}` as const;
      const toggle = (wanted: boolean): void =>
        page.configure({ tests: wanted ? [...tests, name] : tests.filter((test) => test !== name) });
      if (name === "mmd:attribution" && attributions) return html`<span class="hint">always</span>`;
      return checkbox(tests.includes(name), toggle, name);
    },
  });
  const encoder = page.slots.encoder?.entries[0]?.name;
  const choose = (): void => pickFiles(false, (files) => page.take({ encoder: files }));
  return html`<fieldset>
    <legend>More tests</legend>
    <p class="hint">Reported beside the verdict. They need a reference.</p>
    ${table("More tests", entries(REPRESENTATIONS), [{ title: "On", cell: ([, title]) => title }, column("mmd"), column("ks")])}
    <div>
      ${
        encoder
          ? html`<button @click=${() => page.clear("encoder")}>Remove ${encoder}</button>`
          : html`<button @click=${choose}>Choose an ONNX encoder</button>`
      }
    </div>
  </fieldset>`;
}

export function settingsView(page: SettingsPage): TemplateResult {
  return html`<section class="card columns settings" aria-label="Settings" part="card">
    ${recipeFields(page)}${methodFields(page)}${testFields(page)}
  </section>`;
}

// Every option of a job. The page reads what is typed, and the engine judges its range.
import { html, nothing, type TemplateResult } from "lit";
import type { Columns, Method, Options, RecipeOptions, Representation, TaskName } from "../../engine/driftloupe.js";
import { pickFiles } from "../dropped.ts";
import type { Page, Typed } from "../page.ts";
import { decimal, several, whole } from "../typed.ts";
import { type FieldsPage, field, input } from "./fields.ts";
import { checkbox, entries, select, table } from "./parts.ts";

type SettingsPage = FieldsPage & Pick<Page, "options" | "recipe" | "results" | "slots" | "configure" | "take" | "edit">;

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

const TASKS: Record<Exclude<TaskName, "none">, string> = {
  classes: "One class",
  labels: "Several labels",
  numbers: "Numbers",
  boxes: "Boxes",
  pixels: "A class for each pixel",
  embedding: "An embedding",
};

function words(text: string): string | undefined {
  return text || undefined;
}

/** Makes the fields for the keys of one object of options. */
function fieldsOf<Values>(page: FieldsPage, values: Values, set: (change: Partial<Values>, typed: Typed) => void) {
  return <Key extends keyof Values>(
    name: string,
    key: Key,
    read: (text: string) => Values[Key],
    placeholder?: string,
    list?: string,
  ): TemplateResult =>
    input(page, {
      name,
      value: values[key],
      placeholder,
      list,
      read,
      set: (value, typed) => set({ [key]: value } as Values, typed),
    });
}

function menu<T extends string>(
  name: string,
  value: T | undefined,
  choices: Record<T, string>,
  set: (value?: T) => void,
  unset = "Automatic",
) {
  return field(
    name,
    select<T | "">([["", unset], ...entries(choices)], value ?? "", (chosen) => set(chosen || undefined)),
  );
}

function recipeFields(page: SettingsPage): TemplateResult {
  const own = page.options.recipe ?? {};
  const recipe: RecipeOptions = {
    ...page.recipe?.options,
    ...Object.fromEntries(Object.entries(own).filter(([, value]) => value != null)),
  };
  const set = (change: RecipeOptions, typed?: Typed): void => page.configure({ recipe: { ...own, ...change } }, typed);
  // Mean and deviation are one choice: to change either keeps the other as it is shown, and to clear either clears both.
  const scale = (change: RecipeOptions, typed: Typed): void => {
    const { mean, std, bgr } = { ...recipe, ...change };
    const cleared = !(change.mean ?? change.std);
    set(cleared ? { mean: undefined, std: undefined } : { mean, std, bgr, scaling: undefined }, typed);
  };
  const { columns = {} } = page.options;
  const read = (change: Columns, typed?: Typed): void => page.configure({ columns: { ...columns, ...change } }, typed);
  const [step, moment, column] = [
    fieldsOf(page, recipe, set),
    fieldsOf(page, recipe, scale),
    fieldsOf(page, columns, read),
  ];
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
    linear: "Linear, as in OpenCV",
  };
  const label = column("Label column", "labelColumn", words);
  const fields = {
    image: [
      step("Height, width", "size", several(whole)),
      step("Centre crop", "crop", decimal),
      menu("Fit", recipe.fit, { cover: "Cover", stretch: "Stretch", contain: "Contain" }, (fit) => set({ fit })),
      menu("Filter", recipe.interpolation, filters, (interpolation) => set({ interpolation })),
      menu(
        "Scaling",
        own.scaling,
        scalings,
        (scaling) => set({ scaling, mean: undefined, std: undefined, bgr: undefined }),
        own.mean || own.std ? "As typed" : "Automatic",
      ),
      menu("Transparency", recipe.transparency, { drop: "Dropped", white: "On white" }, (transparency) =>
        set({ transparency }),
      ),
      step("White, above 8 bits", "white", decimal, "the type's greatest"),
      moment("Mean", "mean", several(decimal)),
      moment("Deviation", "std", several(decimal)),
      field(
        "Blue first (BGR)",
        checkbox(recipe.bgr ?? false, (bgr) => set({ bgr })),
      ),
    ],
    text: [
      step("Most tokens", "maxTokens", whole),
      column("Text column", "textColumn", words),
      column("Second text column", "pairColumn", words),
      menu("One text in .txt", columns.textPer, { line: "A line", file: "The file" }, (textPer) => read({ textPer })),
    ],
    tensor: [column("Feature columns", "featureColumns", (names) => words(names)?.split(/\s*,\s*/))],
  };
  // Until a check has got far enough to tell the kind of model, any of these may be what mends it.
  const kind = page.recipe?.kind;
  const reset = (): void => page.configure({ recipe: undefined, columns: undefined, task: undefined });
  const recognised = page.options.task ? undefined : page.results.check?.model.task;
  const automatic = recognised && recognised !== "none" ? `Automatic: ${TASKS[recognised].toLowerCase()}` : undefined;
  const task = menu(
    "The model gives",
    page.options.task as keyof typeof TASKS | undefined,
    TASKS,
    (task) => page.configure({ task }),
    automatic,
  );
  return html`<fieldset>
    <legend>Recipe</legend>
    <p class="hint">How a sample ${page.slots.model ? "becomes the model's input" : "is read"}${page.recipe ? `, from ${page.recipe.origin}` : ""}.</p>
    ${entries(fields).map(([of, group]) => (!kind || kind === of ? group : nothing))} ${label} ${column("Time column", "timeColumn", words)} ${page.slots.model ? task : nothing}
    ${page.options.recipe || page.options.columns || page.options.task ? html`<div><button @click=${reset}>Undo my changes</button></div>` : nothing}
  </fieldset>`;
}

function weightFields(page: SettingsPage): unknown {
  const { layerWeights = {} } = page.options;
  const names = new Set([...(page.results.check?.layers.map(({ name }) => name) ?? []), ...Object.keys(layerWeights)]);
  const weight = fieldsOf(page, layerWeights, (change, typed) =>
    page.configure({ layerWeights: { ...layerWeights, ...(change as typeof layerWeights) } }, typed),
  );
  const fields = Array.from(names, (name) => weight(name, name, (text) => decimal(text) ?? 1, "1"));
  return names.size > 0
    ? html`<details><summary>Layer weights</summary><div class="stack scroll weights">${fields}</div></details>`
    : nothing;
}

function methodFields(page: SettingsPage): TemplateResult {
  const { options } = page;
  const set = (change: Options, typed?: Typed): void => page.configure(change, typed);
  const option = fieldsOf(page, options, set);
  const groupings = ["folder", "camera", "day", "none"].map((name) => html`<option value=${name}></option>`);
  const outputs = entries({ probability: "Top probability", logit: "Top logit" });
  const forModels = [
    option("SVD keep", "svd", decimal, "off"),
    option("Mini-batch size", "batchSize", whole, "the whole set"),
    field(
      "Attributions",
      checkbox(options.attributions ?? true, (attributions) => set({ attributions })),
    ),
    field(
      "Attribute the",
      select(outputs, options.of ?? "probability", (of) => set({ of })),
    ),
    option("SmoothGrad copies", "smoothgrad", whole, "off"),
  ];
  return html`<fieldset>
    <legend>Method</legend>
    ${[
      option("Group by", "group", words, "subfolders", "groupings"),
      html`<datalist id="groupings">${groupings}</datalist>
        <p class="hint">Samples that were gathered together: folder, camera, day, none, a column, or a pattern on the file name.</p>`,
      option("False-alarm rate", "alpha", decimal, "0.05"),
      option("Permutations", "permutations", whole, "999"),
      option("Samples tested", "subset", whole, "up to 1000"),
      option("Seed", "seed", whole, "0"),
      page.slots.model ? forModels : nothing,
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
      if (name === "mmd:attribution" && attributions && page.slots.model) return html`<span class="hint">always</span>`;
      return checkbox(tests.includes(name), toggle, name);
    },
  });
  const encoder = page.slots.encoder?.files.entries[0]?.name;
  const choose = (): void => pickFiles(false, (files) => page.take({ encoder: files }));
  return html`<fieldset>
    <legend>More tests</legend>
    <p class="hint">Reported beside the verdict. They need a reference.</p>
    ${table("More tests", entries(REPRESENTATIONS), [{ title: "On", cell: ([, title]) => title }, column("mmd"), column("ks")])}
    <div>
      ${
        encoder
          ? html`<button @click=${() => page.edit(page.slots.without("encoder"))}>Remove ${encoder}</button>`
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

// Numbers as people type them. Each function throws an Error whose message is for the field.

const UNSET = /^(|off|no|none|auto|automatic|default|all)$/i;
/** The engine counts in 32 bits. */
const LARGEST = 2 ** 32 - 1;

function plain(text: string): number {
  const [, digits = "", percent] = /^(.*?)\s*(%?)$/.exec(text.replaceAll("−", "-")) ?? [];
  // Number() would also take "", "0x10" and "Infinity".
  const value = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(digits) ? Number(digits) : Number.NaN;
  return percent ? value / 100 : value;
}

/** Takes 0.05, 0,05 and 5%. */
export function decimal(text: string): number | undefined {
  if (UNSET.test(text)) return undefined;
  const value = plain(text.replace(",", "."));
  if (!Number.isFinite(value)) throw new Error("Type a number, such as 0.5 or 50%");
  return value;
}

/** Takes 10000, 10,000, 10.000 and 10 000. */
export function whole(text: string): number | undefined {
  if (UNSET.test(text)) return undefined;
  const grouped = /^[1-9]\d{0,2}([\s,.'_]\d{3})+$/.test(text);
  const value = text.endsWith("%") ? Number.NaN : plain(grouped ? text.replace(/\D/g, "") : text);
  if (!Number.isInteger(value) || value < 0) throw new Error("Type a whole number, 0 or more");
  if (value > LARGEST) throw new Error("Type a smaller number");
  return value;
}

/** Takes `0.5, 0.4`, `[0.5,0.4]`, `0,5; 0,4` and `224x224`. */
export function several(read: (text: string) => number | undefined): (text: string) => number[] | undefined {
  return (text) => {
    if (UNSET.test(text)) return undefined;
    const parts = text.match(/[^\s;x×[\]()]+/g) ?? [];
    const hasDecimalCommas = parts.every((part) => /^[-−]?0,\d+,?$/.test(part));
    const numbers = parts.flatMap((part) => (hasDecimalCommas ? part.replace(/,$/, "") : part.split(",")));
    return numbers.flatMap((number) => read(number) ?? []);
  };
}

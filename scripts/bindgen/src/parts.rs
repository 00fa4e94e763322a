//! Which code stays out of the first download. A function in the wrong part costs a download, and no more.

/// Each part's name and the paths of its code. `www/api/engine.ts` has the same order.
pub const PARTS: [(&str, &[&str]); 3] = [
    (
        "text",
        &[
            "tokenizers::",
            "tk_encode::",
            "tk_serialize::",
            "tk_convert::",
            "fancy_regex::",
            "regex_automata::",
            "regex_syntax::",
            "aho_corasick::",
            "ptr_hash::",
            "bitcannon::",
            "hifijson::",
            "modality::text::tokenizer::Tokenizer",
        ],
    ),
    (
        "formats",
        &[
            "parquet::",
            "ruzstd::",
            "snap::",
            "lz4_flex::",
            "oxideav_heif::",
            "rust_h265::",
            "rusty_av1d::",
            "image::heif::",
            "tiff::",
            "fax::",
            "fax34::",
            "tar::",
            "encoding_rs::variant::",
        ],
    ),
    ("operators", &["rustfft::", "ops::fft::", "tract_nnef::"]),
];

/// The part of a function with these names, if all agree.
pub fn part(names: &[&str]) -> Option<usize> {
    let plain = |name: &&str| format!("{:#}", rustc_demangle::demangle(name));
    let names = Vec::from_iter(names.iter().map(plain));
    let has = |name: &str, path: &str| {
        let mut starts = name.match_indices(path).map(|(start, _)| start);
        starts.any(|start| {
            !name[..start].ends_with(|sign: char| sign.is_alphanumeric() || sign == '_')
        })
    };
    PARTS.iter().position(|(_, paths)| {
        names
            .iter()
            .all(|name| paths.iter().any(|path| has(name, path)))
    })
}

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
            "image_webp::",
            "encoding_rs::variant::",
        ],
    ),
    (
        "operators",
        &[
            "rustfft::",
            "ops::fft::",
            "tract_nnef::",
            "tract_onnx_opl::",
            "frame::block_quant::",
            "cnn::deconv::",
            "tract_core::ops::scan::",
            "tract_onnx::ops::rec::common::",
            "erased_serde::",
            "rustc_demangle::",
        ],
    ),
];

#[derive(Clone, Copy)]
pub struct Claim {
    pub part: usize,
    /// Otherwise it is another crate's generic code on the part's types. The compiler merges such
    /// functions with equal ones, so other code may need it too.
    pub own: bool,
}

/// On a function with these names, if all agree.
pub fn claim(names: &[&str]) -> Option<Claim> {
    let plain = |name: &&str| format!("{:#}", rustc_demangle::demangle(name));
    let names = Vec::from_iter(names.iter().map(plain));
    let is_word = |sign: char| sign.is_alphanumeric() || sign == '_';
    PARTS.iter().enumerate().find_map(|(part, (_, paths))| {
        // What comes before the first of the paths in a name.
        let lead = |name: &String| {
            let starts = paths.iter().flat_map(|path| name.match_indices(path));
            let leads = starts.map(|(start, _)| &name[..start]);
            leads
                .filter(|lead| !lead.ends_with(is_word))
                .min()
                .map(String::from)
        };
        let leads: Vec<String> = names.iter().map(lead).collect::<Option<_>>()?;
        let own = leads.iter().all(|lead| {
            lead.trim_start_matches('<')
                .chars()
                .all(|sign| is_word(sign) || sign == ':')
        });
        Some(Claim { part, own })
    })
}

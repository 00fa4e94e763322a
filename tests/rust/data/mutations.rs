//! Damaged input gives samples or a named error, and never a panic.
//!
//! For a longer search, set `PROPTEST_CASES` and `PROPTEST_RNG_SEED`.

use driftloupe::files::sort;
use driftloupe::model::Input;
use proptest::prelude::*;
use proptest::sample::Index;

use super::*;

/// Bytes that mean something to one of the readers.
const WORDS: [&[u8]; 16] = [
    b"\xff\xff\xff\xff",
    b"\0\0\0\0",
    b"\"",
    b"\n",
    b",",
    b";",
    b"\t",
    b"-1",
    b"1e999",
    b"0",
    b"99999999999",
    b"null",
    b"[]",
    b"{}",
    b"\xff\xfe",
    "é".as_bytes(),
];

type Edit = (u8, Index, u8);

fn mutated(mut bytes: Vec<u8>, edits: &[Edit]) -> Vec<u8> {
    for &(kind, at, value) in edits {
        let at = at.index(bytes.len() + 1);
        let word = WORDS[usize::from(value) % WORDS.len()];
        let upto = |length: usize| at..(at + length).min(bytes.len());
        let (range, new) = match kind {
            0 => (upto(bytes.len()), &[][..]),
            1 => (upto(usize::from(value) % 8), &[][..]),
            2 | 3 => (upto(0), word),
            4 | 5 => (upto(word.len()), word),
            _ => (upto(1), &[value][..]),
        };
        bytes.splice(range, new.iter().copied());
    }
    bytes
}

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    prop::collection::vec((0..10u8, any::<Index>(), any::<u8>()), 1..4)
}

fn sound(sample: Result<Sample>, preparer: &Preparer) {
    match sample.map(|sample| sample.input) {
        Ok(Input::Tensor(input)) => {
            assert_eq!(input.shape(), preparer.recipe().steps.shape());
            assert!(input.iter().all(|value| value.is_finite()));
        }
        Ok(Input::Tokens(tokens)) => assert!(!tokens.ids.is_empty()),
        Err(error) => assert!(!error.subject.is_empty() && !error.cause.is_empty()),
    }
}

fn survives(name: &str, content: Vec<u8>, port: &Port, edits: &[Edit]) {
    let files = vec![file(name, mutated(content, edits))];
    let _ = sort(files.clone());
    let preparer = conventional(port);
    match open(files, port) {
        Ok(data) => (read_all(&data).into_iter())
            .for_each(|raw| sound(raw.and_then(|it| preparer.prepare(it)), &preparer)),
        Err(error) => assert!(
            error.subject.starts_with(name) || error.subject == "the data",
            "{error}"
        ),
    }
}

proptest! {
    #![proptest_config(crate::seeded(256, 0))]

    #[test]
    fn images(edits in edits(), at: Index) {
        let names = [
            "turned-6.jpg", "progressive.jpg", "ycck.jpg", "alpha.png", "grey-16.png", "lossy.webp",
        ];
        let name = at.get(&names);
        survives(name, fixture(name), &image_port(3, Some((8, 8))), &edits);
    }

    #[test]
    fn phone_photos_parquet_and_tars(edits in edits()) {
        let images = image_port(3, Some((8, 8)));
        for name in ["tiled.heic", "turned.avif", "counts.tif", "degrees.tif", "bands.planar.tif", "colours.ppm", "images.parquet"] {
            survives(name, formats::bytes(name), &images, &edits);
        }
        for name in ["rows.parquet", "rows.v2.parquet", "rows.json", "rows.split.json"] {
            survives(name, formats::bytes(name), &features(2), &edits);
        }
        survives("a.tar", formats::tar(&[("a.txt", b"A fine film")]), &TEXT, &edits);
    }

    #[test]
    fn arrays_and_zips(edits in edits()) {
        let (x, y) = (npy("|u1", &[2, 3, 3], &[9; 18]), npy("<U1", &[2], b"a\0\0\0b\0\0\0"));
        let images = image_port(1, Some((4, 4)));
        survives("a.npy", x.clone(), &images, &edits);
        survives("a.npy", npy(">f4 F", &[2, 3], &[1; 24]), &features(3), &edits);
        survives("a.npy", npy("|u1", &[2, 3], &[2, 5, 3, 2, 6, 3]), &TEXT, &edits);
        let npz = zip(&[("x.npy", &x), ("y.npy", &y)]);
        survives("a.npz", npz.clone(), &images, &edits);
        survives("a.zip", zip(&[("in.npz", &npz)]), &images, &edits);
        let labels = mutated(y, &edits);
        survives("a.npz", zip(&[("x.npy", &x), ("y.npy", &labels)]), &images, &[]);
    }

    #[test]
    fn tables(edits in edits()) {
        for (name, content, port) in [
            ("a.csv", "id,text,label\n1,\"A fine, film\",1\n2,Dull,0\n", TEXT),
            ("a.tsv", "A fine film\t1\n\"Dull\" films\t0\n", TEXT),
            ("a.jsonl", "{\"text\":\"A film\",\"label\":1}\n\"Dull\"\n", TEXT),
            ("a.json", "[{\"say\":\"A film\"},{\"say\":\"Dull\"}]", TEXT),
            ("a.txt", "A fine film\nDull\n", TEXT),
            ("a.csv", "Title\n,a;b;y\n0;1,5;2;1\n1;3;4;0\n", features(2)),
            ("a.csv", "1,2\n3,4\n", features(2)),
        ] {
            survives(name, content.into(), &port, &edits);
        }
    }

    #[test]
    fn configurations(edits in edits()) {
        let timm = r#"{"pretrained_cfg":{"input_size":[3,8,9],"crop_pct":0.9,"crop_mode":"border","mean":[0.5],"std":[1,2,3]}}"#;
        let processor = r#"{"size":{"shortest_edge":9},"crop_size":8,"resample":3,"rescale_factor":0.1,"image_mean":1,"image_std":2}"#;
        let image = Body::Encoded(fixture("plain.png").into());
        for (name, content, port, body) in [
            ("config.json", timm.into(), image_port(3, Some((8, 9))), image.clone()),
            ("preprocessor_config.json", processor.into(), image_port(3, Some((8, 8))), image),
            ("tokenizer.json", tokenizer(), TEXT, Body::Text("A fine film, odd films".into())),
        ] {
            let content = mutated(content.into_bytes(), &edits);
            match configured(&port, &[(name, &content)], &Default::default()) {
                Ok(preparer) => sound(preparer.prepare(raw(body)), &preparer),
                Err(error) => prop_assert!(error.subject.contains(name) || error.subject == "the recipe", "{error}"),
            }
        }
    }
}

use driftloupe::modality::text::Text;
use driftloupe::model::Input;

use super::*;

fn texts(name: &str, content: impl AsRef<[u8]>) -> Vec<(String, Option<String>)> {
    let data = open(vec![file(name, content)], &TEXT).unwrap();
    let text = |raw: Raw| match raw.body {
        Body::Text(text) => (text, raw.label),
        other => panic!("{other:?}"),
    };
    read_all(&data)
        .into_iter()
        .map(|raw| text(raw.unwrap()))
        .collect()
}

/// The model's inputs for the last table, by the recipe that the first one settles.
fn rows(tables: &[&str], count: usize) -> Result<Vec<Vec<f32>>> {
    let port = features(count);
    let read = |table: &&str| {
        read_all(&open(vec![file("a.csv", table)], &port)?)
            .into_iter()
            .collect()
    };
    let tables: Vec<Vec<Raw>> = tables.iter().map(read).collect::<Result<_>>()?;
    let preparer = driftloupe::modality::Preparer::resolve(
        &Config::read(&|_| None, &BTreeMap::new())?,
        &port,
        &Default::default(),
        tables[0][..].into(),
    )?;
    let input = |raw: &Raw| match preparer.prepare(raw.clone())?.input {
        Input::Tensor(row) => Ok(row.into_iter().collect()),
        other => panic!("{other:?}"),
    };
    tables.last().unwrap().iter().map(input).collect()
}

#[test]
fn text_tables_read_alike_however_they_are_saved() {
    let clean = "id,text,label\n1,\"Fine, truly\",1\n2,Dull café,0\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let expected =
        [("Fine, truly", "1"), ("Dull café", "0")].map(|(a, b)| (a.into(), Some(b.into())));
    assert_eq!(texts("a.csv", utf16), expected);
    for (name, content) in [
        ("a.csv", clean),
        (
            "a.CSV",
            "\u{feff}ID;Text ;Label\r\n1;Fine, truly;1\r\n;;\r\n2;Dull café;0\r\n;;",
        ),
        (
            "a.csv",
            "Reviews, May\r\rlabel, text,\r1.0, \"Fine, truly\",\r 0 , Dull café,\r",
        ),
        (
            "a.csv",
            "sep=;\nopinion;label\nFine, truly;1\nDull café;0\n",
        ),
        (
            "a.csv",
            "text;label\nFine, truly;1.000e+00\nDull café;0E+00",
        ),
        (
            "a.json",
            "[{\"text\":\"Fine, truly\",\"label\":1,\"score\": NaN},{\"text\":\"Dull café\",\"label\":0}]",
        ),
        ("a.tsv", "sentence\tlabel\nFine, truly\t1\nDull café\t0"),
        (
            "a.jsonl",
            "{\"Text\":\"Fine, truly\",\"label\":1}\n \n{\"label\":\"0\",\"text\":\"Dull café\"}",
        ),
        (
            "a.json",
            "[\n{\"say\":\"Fine, truly\",\"label\":1},\n{\"say\":\"Dull café\",\"label\":0}]",
        ),
    ] {
        assert_eq!(texts(name, content), expected, "{content}");
    }
}

#[test]
fn commas_and_quotes_stay_in_texts_that_were_never_quoted() {
    let expected = ["\"Fine, he said", "Dull, long", "The end\""].map(String::from);
    for (name, content) in [
        ("a.txt", "\"Fine, he said\r\n\r\nDull, long\r\nThe end\""),
        (
            "a.tsv",
            "text\tid\n\"Fine, he said\t1\nDull, long\t2\nThe end\"\t3\n",
        ),
    ] {
        let found: Vec<_> = texts(name, content)
            .into_iter()
            .map(|(text, _)| text)
            .collect();
        assert_eq!(found, expected, "{name}");
    }
    assert_eq!(
        texts("a.csv", "text\nFine, truly\nDull, long\n")[1].0,
        "Dull, long"
    );
}

#[test]
fn many_small_text_files_are_one_text_each() {
    let files = |count: usize| {
        (0..count)
            .map(|n| file(&format!("{n}.txt"), "One.\nTwo."))
            .collect()
    };
    assert_eq!(open(files(12), &TEXT).unwrap().len(), 12);
    assert_eq!(open(files(2), &TEXT).unwrap().len(), 4);
}

#[test]
fn unclear_text_files_name_their_cause() {
    let endless = "a".repeat(11_000_000);
    for (name, content, cause) in [
        (
            "a.csv",
            &b"text\ncaf\xe9\n"[..],
            "not UTF-8 or UTF-16 text at line 2",
        ),
        (
            "a.csv",
            b"en,de\nA fine film,Ein guter Film\nDull film,Fader Film\n",
            "no column that plainly",
        ),
        ("a.csv", b"id,text\n", "no samples"),
        (
            "a.csv",
            b"id,label\n1,positive\n2,negative\n",
            "no column that plainly",
        ),
        ("a.txt", b"D\0u\0l\0l\0", "not UTF-8 or UTF-16"),
        ("a.jsonl", b"{text: 1}\n", "not valid JSON"),
        ("a.txt", endless.as_bytes(), "limit of 10 MB"),
        ("a.xlsx", b"PK", "spreadsheet"),
    ] {
        let error = open(vec![file(name, content)], &TEXT).err().unwrap();
        assert!(error.cause.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn texts_are_cut_inside_their_special_tokens() {
    let options = RecipeOptions {
        max_tokens: Some(5),
        ..Default::default()
    };
    let preparer = configured(
        &TEXT,
        &[("tokenizer.json", tokenizer().as_bytes())],
        &options,
    )
    .unwrap();
    let sample = preparer
        .prepare(raw(Body::Text("Odd films, a fine film".into())))
        .unwrap();
    assert!(matches!(&sample.input, Input::Tokens(tokens) if tokens.ids == [2, 1, 6, 7, 3]));
    let tokens = ["[CLS]", "[UNK]", "film", "##s", "[SEP]"]
        .map(String::from)
        .into();
    assert_eq!(
        sample.content(),
        Some(&Text {
            tokens,
            length: 9,
            words: ["odd", "films", "a", "fine", "film"]
                .map(String::from)
                .into(),
            unknown: 1,
            truncated: true
        })
    );
    assert!(
        preparer
            .prepare(raw(Body::Text(" ".into())))
            .unwrap_err()
            .cause
            .contains("empty")
    );
}

#[test]
fn tables_of_numbers_read_alike_however_they_are_saved() {
    let clean = "a,b,c,label\n1.5,2,-0.25,0\n1200.5,3,0.125,1\n";
    let expected = [[1.5, 2.0, -0.25], [1200.5, 3.0, 0.125]];
    for table in [
        clean,
        "1.5,2,-0.25\n1200.5,3,0.125\n",
        ",A,B,C\n0,1.5e0,2.0,-0.25\n1,1200.5,3,0.125\n",
        "Export of 2024\n\na;b;c\nmm;mm;kg\n1,5;2;-0,25\n1200,5;3;0,125\n",
        "day,c,extra,b,a\n2024-05-01,-0.25,7,2,1.5\n2024-05-02,0.125,7,3,1200.5\n",
    ] {
        assert_eq!(rows(&[clean, table], 3).unwrap(), expected, "{table}");
    }
    assert_eq!(rows(&["0,1,2\n4,5,6\n"], 3).unwrap(), [[4.0, 5.0, 6.0]]);
    assert_eq!(rows(&["x,y\n4,5\n"], 2).unwrap(), [[4.0, 5.0]]);
}

#[test]
fn unclear_numbers_name_their_line_and_column() {
    for (table, cause) in [
        (
            "a,b\n1,2\n\"1,200.5\",3\n",
            "\"1,200.5\" at line 3 in column \"a\"",
        ),
        ("a;b\n1,200;2\n3,400;3\n", "\"1,200\" at line 2"),
        ("a,b\n1,2\n3,\n", "no value at line 3 in column \"b\""),
        ("a,b\nNaN,2\n3,4\n", "no value at line 2 in column \"a\""),
        (
            "a,b,c\n1,2,3\n",
            "3 columns of numbers (a, b, c), but the recipe takes 2",
        ),
    ] {
        let error = rows(&[table], 2).unwrap_err();
        assert!(error.cause.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn a_row_with_a_gap_near_the_top_is_not_taken_for_a_header() {
    let data = open(
        vec![file("a.csv", "a,b,c\n,2,\n1,2,3\n4,5,6\n")],
        &features(3),
    )
    .unwrap();
    let usable: Vec<bool> = read_all(&data).iter().map(Result::is_ok).collect();
    assert_eq!(usable, [false, true, true]);
}

#[test]
fn a_row_of_totals_is_no_sample() {
    let table = "id,a,b\n1,1.5,−2\n2,3,4\nTotal,4.5,2\n";
    assert_eq!(rows(&[table], 2).unwrap(), [[1.5, -2.0], [3.0, 4.0]]);
    let data = open(vec![file("a.csv", table)], &features(2)).unwrap();
    assert!(data.notes()[0].contains("totals"));
    for table in [
        "class,a,b\npart,1,2\ntotal,3,4\n",
        "grade,a,b\naverage,1,2\naverage,3,4\n",
    ] {
        assert_eq!(rows(&[table], 2).unwrap().len(), 2, "{table}");
    }
}

#[test]
fn a_file_too_large_to_read_whole_names_the_format_to_use() {
    struct Repeated(&'static [u8]);
    impl driftloupe::files::Source for Repeated {
        fn read(&self, _: u64, length: usize) -> std::io::Result<Bytes> {
            assert!(length <= 1 << 20, "only the head is read");
            Ok(self.0.iter().copied().cycle().take(length).collect())
        }
    }
    for (name, head, remedy) in [
        ("a.json", &b"["[..], "JSON Lines"),
        ("a.csv", b"\xff\xfe", "UTF-8"),
    ] {
        let large = File::new(name, 501_000_000, Repeated(head));
        let error = open(vec![large], &TEXT).err().unwrap();
        assert!(
            error.cause.contains("500 MB") && error.remedy.contains(remedy),
            "{error}"
        );
    }
}

#[test]
fn a_table_that_shrinks_is_not_read_again_for_each_lost_row() {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    /// Its text, how much of that is left, and how often it was read.
    struct Shrinking(bytes::Bytes, Arc<[AtomicUsize; 2]>);
    impl driftloupe::files::Source for Shrinking {
        fn read(&self, offset: u64, length: usize) -> std::io::Result<bytes::Bytes> {
            self.1[1].fetch_add(1, Relaxed);
            let left = self.1[0].load(Relaxed);
            Ok(self
                .0
                .slice((offset as usize).min(left)..(offset as usize + length).min(left)))
        }
    }
    let text = "1.5,2.5\n".repeat(30_000);
    let counters = Arc::new([text.len(), 0].map(AtomicUsize::new));
    let source = Shrinking(text.clone().into(), counters.clone());
    let data = open(
        vec![driftloupe::files::File::new(
            "live.csv",
            text.len() as u64,
            source,
        )],
        &features(2),
    )
    .unwrap();
    counters[0].store(text.len() / 2, Relaxed);
    counters[1].store(0, Relaxed);
    let lost = read_all(&data).iter().filter(|row| row.is_err()).count();
    assert!(
        (15_000..30_000).contains(&lost) && counters[1].load(Relaxed) < 100,
        "{lost}, {counters:?}"
    );
}

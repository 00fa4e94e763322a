use ndarray::array;

use super::*;

fn bodies(name: &str, content: Vec<u8>, port: &Port) -> Vec<Body> {
    let data = open(vec![file(name, content)], port).unwrap();
    read_all(&data)
        .into_iter()
        .map(|raw| raw.unwrap().body)
        .collect()
}

#[test]
fn every_type_and_order_gives_the_same_rows() {
    let values = [1.0f32, -2.0, 3.0, 4.0, 5.0, -6.0];
    let by_column = [1.0f32, 4.0, -2.0, 5.0, 3.0, -6.0];
    let rows =
        [array![1.0, -2.0, 3.0], array![4.0, 5.0, -6.0]].map(|row| Body::Tensor(row.into_dyn()));
    for (descr, bytes) in [
        ("<f4", values.map(f32::to_le_bytes).concat()),
        (">f4", values.map(f32::to_be_bytes).concat()),
        ("<f8", values.map(|v| f64::from(v).to_le_bytes()).concat()),
        (
            "<f2",
            values
                .map(|v| half::f16::from_f32(v).to_le_bytes())
                .concat(),
        ),
        ("<i8", values.map(|v| (v as i64).to_le_bytes()).concat()),
        (">i2", values.map(|v| (v as i16).to_be_bytes()).concat()),
        ("<f4 F", by_column.map(f32::to_le_bytes).concat()),
    ] {
        assert_eq!(
            bodies("a.npy", npy(descr, &[2, 3], &bytes), &features(3)),
            rows,
            "{descr}"
        );
    }
}

#[test]
fn byte_images_go_through_the_recipe_in_either_layout() {
    let port = image_port(3, Some((8, 8)));
    let image = [Body::Pixels(array![[[1, 2, 3], [4, 5, 6]]])];
    for (shape, bytes) in [
        (&[1, 1, 2, 3][..], [1, 2, 3, 4, 5, 6]),
        (&[1, 2, 3], [1, 2, 3, 4, 5, 6]),
        (&[1, 3, 1, 2], [1, 4, 2, 5, 3, 6]),
    ] {
        assert_eq!(
            bodies("a.npy", npy("|u1", shape, &bytes), &port),
            image,
            "{shape:?}"
        );
    }
}

#[test]
fn a_compressed_npz_gives_labels_and_reads_in_any_order() {
    let x = npy("|u1", &[50, 2, 2], &(0..200).collect::<Vec<u8>>());
    let y = npy(
        "<i8",
        &[50],
        &(0..50i64)
            .flat_map(|n| (n % 7).to_le_bytes())
            .collect::<Vec<_>>(),
    );
    let npz = zip(&[("y.npy", &y), ("x.npy", &x)]);
    let data = open(vec![file("set.npz", npz)], &image_port(1, None)).unwrap();
    let mut reader = data.reader();
    for index in [3, 4, 40, 9, 49, 0] {
        let raw = reader.read(index).unwrap();
        assert_eq!(data.find(&raw.name), Some(index));
        assert_eq!(
            (raw.name, raw.label),
            (format!("set.npz[{index}]"), Some((index % 7).to_string()))
        );
        assert!(matches!(raw.body, Body::Pixels(pixels) if pixels[[0, 0, 0]] == 4 * index as u8));
    }
    assert!(reader.read(50).is_err());
}

#[test]
fn token_ids_lose_their_padding() {
    let ids = npy("|u1", &[1, 6], &[2, 5, 6, 3, 0, 0]);
    let [body] = bodies("ids.npy", ids, &TEXT).try_into().unwrap();
    let sample = conventional(&TEXT).prepare(raw(body)).unwrap();
    assert_eq!(
        sample.input,
        driftloupe::model::Input::Tokens(vec![2, 5, 6, 3].into())
    );
}

#[test]
fn unusable_arrays_name_their_cause() {
    let x = npy("|u1", &[2, 3], &[0; 6]);
    let mut damaged = zip(&[("x.npy", &npy("|u1", &[9000, 3], &[7; 27000]))]);
    let directory = damaged
        .windows(4)
        .position(|it| it == b"PK\x01\x02")
        .unwrap();
    damaged[directory + 16] ^= 1;
    for (name, content, cause) in [
        (
            "a.npy",
            npy("<f4", &[2, 5], &[0; 40]),
            "2×5, but the model takes N×3",
        ),
        ("a.npy", npy("<f4", &[2, 3], &[0; 20]), "truncated"),
        ("a.npy", npy("<f4", &[1 << 62, 1 << 62], &[]), "truncated"),
        ("a.npy", npy("|O", &[2, 3], &[0; 48]), "pickled"),
        ("a.npy", npy("<f4", &[0, 3], &[]), "empty"),
        (
            "a.npz",
            zip(&[("train.npy", &x), ("test.npy", &x)]),
            "train, test",
        ),
        (
            "a.npz",
            zip(&[("x.npy", &x), ("y.npy", &npy("|u1", &[5], &[0; 5]))]),
            "2 samples",
        ),
        ("a.npz", damaged, "checksum"),
    ] {
        let error = open(vec![file(name, content)], &features(3)).err().unwrap();
        assert!(error.cause.contains(cause), "{cause}: {error}");
    }
}

//! The pages of one Parquet column.

use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::Compression;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;
use ruzstd::decoding::StreamingDecoder;

use crate::files::{File, Stream};

impl Length for File {
    fn len(&self) -> u64 {
        self.size()
    }
}

impl ChunkReader for File {
    type T = Stream;

    fn get_read(&self, start: u64) -> Result<Stream> {
        Ok(self.stream(start)?)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        let bytes = Some(self.range(start, length as u64)?).filter(|bytes| bytes.len() == length);
        bytes.ok_or_else(|| ParquetError::EOF("the file ends early".into()))
    }
}

pub fn pages(file: &File, chunk: &ColumnChunkMetaData, rows: usize) -> Result<Box<dyn PageReader>> {
    let open = |chunk| SerializedPageReader::new(Arc::new(file.clone()), chunk, rows, None);
    if !matches!(chunk.compression(), Compression::ZSTD(_)) {
        return Ok(Box::new(open(chunk)?));
    }
    let packed = chunk
        .clone()
        .into_builder()
        .set_compression(Compression::UNCOMPRESSED)
        .build()?;
    Ok(Box::new(Zstandard(
        open(&packed)?,
        chunk.uncompressed_size() as u64,
    )))
}

/// Polars compresses so by default, and the library's own decoder needs a C compiler. The number
/// bounds a page's bytes.
struct Zstandard(SerializedPageReader<File>, u64);

impl PageReader for Zstandard {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let mut page = self.0.get_next_page()?;
        let (bytes, plain) = match &mut page {
            Some(Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. }) => (buf, 0),
            Some(Page::DataPageV2 {
                buf,
                is_compressed: true,
                def_levels_byte_len,
                rep_levels_byte_len,
                ..
            }) => (
                buf,
                def_levels_byte_len.saturating_add(*rep_levels_byte_len) as usize,
            ),
            _ => return Ok(page),
        };
        if let Some((levels, packed @ [_, ..])) = bytes.split_at_checked(plain) {
            let mut unpacked = levels.to_vec();
            let decoder = StreamingDecoder::new(packed).map_err(io::Error::other)?;
            decoder.take(self.1).read_to_end(&mut unpacked)?;
            *bytes = unpacked.into();
        }
        Ok(page)
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.0.skip_next_page()
    }
}

impl Iterator for Zstandard {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

//! CSV tables as spreadsheets and people save them.
//!
//! The header is the first row that names the required columns, in any letter case, and the separator is whichever
//! makes it so. Titles above it and empty rows are skipped. A value that could be read two ways is an error.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use csv::{ReaderBuilder, StringRecord, Trim};
use daymark_vision::Rect;

use crate::{Error, Fix, Landmark, Position, Result};

const SEPARATORS: [u8; 4] = *b",;\t|";

/// How many rows of titles and notes may stand above the header.
const MAX_ROWS_ABOVE_HEADER: usize = 20;

/// Room for a million landmarks of five views each. A row takes about 200 bytes of memory besides its text.
const MAX_TABLE_BYTES: u64 = 1 << 30;
const MAX_ROWS: usize = 5_000_000;

/// As many as a spreadsheet has.
const MAX_COLUMNS: usize = 16_384;

/// The columns whose cells are names, and so must equal other tables' however their accents are encoded.
const NAME_COLUMNS: [&str; 3] = ["landmark", "accept", "search"];

/// Other names that a column goes by, used when the table does not have the column itself.
const ALIASES: [(&str, &[&str]); 8] = [
    ("landmark", &["name"]),
    ("image", &["photo", "file", "filename", "path"]),
    ("w", &["width"]),
    ("h", &["height"]),
    ("lat", &["latitude"]),
    ("lon", &["longitude", "lng", "long"]),
    ("accuracy_m", &["accuracy"]),
    ("radius_m", &["radius"]),
];

/// A table that has been read whole.
pub struct Table {
    path: PathBuf,
    separator: u8,
    columns: Vec<String>,
    unknown: Vec<String>,
    records: Vec<Record>,
}

/// A row as it is in the file.
struct Record {
    line: usize,
    cells: StringRecord,
    /// Whether it runs over several lines with an odd number of quotes, so that one cell has swallowed later rows.
    has_open_quote: bool,
}

/// One row of a [`Table`]. Its errors name the file and the line.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    record: &'a Record,
}

impl Table {
    /// Reads a table with these columns, named in lower case. An optional `title:*` stands for `title:de` and so on.
    pub fn read(path: &Path, required: &[&str], optional: &[&str]) -> Result<Self> {
        Self::parse(path, &read_file(path, MAX_TABLE_BYTES)?, required, optional)
    }

    /// As [`Table::read`], for a file that has been read.
    pub(crate) fn parse(path: &Path, bytes: &[u8], required: &[&str], optional: &[&str]) -> Result<Self> {
        let (text, known) = (decode_text(path, bytes)?, [required, optional].concat());
        let header_by = |separator| {
            let mut rows = records(&text, separator).take(MAX_ROWS_ABOVE_HEADER + 1).enumerate();
            rows.find_map(|(above, header)| {
                let columns = column_names(&header.cells, &known);
                let complete = required.iter().all(|name| columns.iter().any(|column| column == name));
                complete.then_some((above, separator, columns))
            })
        };
        let Some((above, separator, columns)) = SEPARATORS.into_iter().find_map(header_by) else {
            return Err(Error::bad_file(path.display(), format!("no header row names {}", required.join(", "))));
        };
        let too_large = |cause| Err(Error::TooLarge { file: path.display().to_string(), cause });
        if columns.len() > MAX_COLUMNS {
            return too_large(format!("a table can have {MAX_COLUMNS} columns at most"));
        }
        let is_known = |column: &String| {
            known.iter().any(|name| name.strip_suffix('*').map_or(column == name, |start| column.starts_with(start)))
        };
        if let Some(twice) = (0..columns.len()).find(|&n| is_known(&columns[n]) && columns[..n].contains(&columns[n])) {
            return Err(Error::bad_file(path.display(), format!("two columns are named {}", columns[twice])));
        }
        let unknown = columns.iter().filter(|column| !column.is_empty() && !is_known(column)).cloned().collect();
        let holds_data =
            |Record { cells, .. }: &Record| !cells.as_slice().is_empty() && column_names(cells, &known) != columns;
        let rows = records(&text, separator).skip(above + 1).filter(holds_data).take(MAX_ROWS + 1);
        let records: Vec<_> = rows.map(|record| record.with_plain_names(&columns)).collect();
        if records.len() > MAX_ROWS {
            return too_large(format!("a table can have {MAX_ROWS} rows at most"));
        }
        let table = Self { path: path.into(), separator, columns, unknown, records };
        table.rows().try_for_each(|row| row.check_shape())?;
        Ok(table)
    }

    /// A warning that names the columns which were not asked for, if there are any.
    pub fn warning(&self) -> Option<String> {
        let names = self.unknown.join(", ");
        (!names.is_empty()).then(|| format!("{}: skipping unknown columns: {names}", self.path.display()))
    }

    /// The rows below the header that are not empty.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        self.records.iter().map(|record| Row { table: self, record })
    }
}

impl<'a> Row<'a> {
    /// An error about this row.
    pub fn error(&self, cause: impl Display) -> Error {
        Error::bad_file(format!("{}, line {}", self.table.path.display(), self.record.line), cause)
    }

    /// Each cell that is not empty, after its column's name.
    pub fn cells(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.table.columns.iter().map(String::as_str).zip(&self.record.cells).filter(|(_, text)| !text.is_empty())
    }

    /// The cell, unless it is empty or the table has no such column.
    pub fn text(&self, column: &str) -> Option<&'a str> {
        self.cells().find(|&(name, _)| name == column).map(|(_, text)| text)
    }

    /// A cell that must not be empty.
    pub fn required(&self, column: &str) -> Result<&'a str> {
        self.text(column).ok_or_else(|| self.error(format!("the {column} cell is empty")))
    }

    /// A path, which counts from the table's own folder. A table written on Windows works elsewhere too.
    pub fn path(&self, column: &str) -> Result<PathBuf> {
        let (folder, text) = (self.table.path.parent().unwrap_or(Path::new("")), self.required(column)?);
        let path = folder.join(text);
        Ok(if text.contains('\\') && !path.exists() { folder.join(text.replace('\\', "/")) } else { path })
    }

    /// A number, with a decimal point or a decimal comma.
    pub fn number(&self, column: &str) -> Result<Option<f64>> {
        let could_group = |text: &str, mark| {
            text.split_once(mark).is_some_and(|(high, low): (&str, &str)| {
                low.len() == 3
                    && high.trim_start_matches('-').parse::<u16>().is_ok_and(|high| (1..1000).contains(&high))
            })
        };
        match self.text(column) {
            Some(text) if could_group(text, ',') || self.table.separator == b';' && could_group(text, '.') => {
                Err(self.error(format!("{column} is {text}, which could be thousands or a fraction; write it plainly")))
            }
            _ => self.decimal(column),
        }
    }

    /// The box in the columns `x`, `y`, `w` and `h`.
    pub fn rect(&self) -> Result<Option<Rect>> {
        Ok(self.together(["x", "y", "w", "h"], Self::number)?.map(|sides| sides.map(|side| side as f32).into()))
    }

    /// The position in the columns `lat` and `lon`.
    pub fn position(&self) -> Result<Option<Position>> {
        let degrees = self.together(["lat", "lon"], Self::decimal)?;
        degrees.map(|[lat, lon]| Position::new(lat, lon)).transpose().map_err(|cause| self.error(cause))
    }

    /// The position, with the accuracy in the column `accuracy_m`.
    pub fn fix(&self) -> Result<Option<Fix>> {
        let accuracy_m = self.number("accuracy_m")?;
        self.position()?.map(|position| Fix::new(position, accuracy_m)).transpose().map_err(|cause| self.error(cause))
    }

    /// A number in which a comma can only be the decimal mark.
    fn decimal(&self, column: &str) -> Result<Option<f64>> {
        let Some(text) = self.text(column) else { return Ok(None) };
        let number = text.replace(',', ".").replace('−', "-").parse::<f64>().ok().filter(|number| number.is_finite());
        number.map(Some).ok_or_else(|| self.error(format!("{column} is {text:?}, which is not a plain number")))
    }

    /// Numbers that are given all together or not at all.
    fn together<const N: usize>(
        &self,
        columns: [&str; N],
        read: fn(&Self, &str) -> Result<Option<f64>>,
    ) -> Result<Option<[f64; N]>> {
        let given = columns.iter().filter_map(|column| read(self, column).transpose()).collect::<Result<Vec<_>>>()?;
        if given.is_empty() {
            return Ok(None);
        }
        given.try_into().map(Some).map_err(|_| self.error(format!("give all of {} or none", columns.join(", "))))
    }

    /// A stray quote hides the later rows, and a stray separator shifts every later cell into the wrong column.
    fn check_shape(&self) -> Result<()> {
        if self.record.has_open_quote {
            return Err(self.error("a quote opens a cell and none closes it"));
        }
        if self.record.cells.iter().skip(self.table.columns.len()).all(str::is_empty) {
            return Ok(());
        }
        let separator = char::from(self.table.separator);
        Err(self.error(format!("more cells than the header has; put quotes around a value that holds {separator:?}")))
    }
}

impl Record {
    fn with_plain_names(self, columns: &[String]) -> Self {
        if self.cells.as_slice().is_ascii() {
            return self;
        }
        let plain = |(n, text): (usize, &str)| match columns.get(n) {
            Some(column) if NAME_COLUMNS.contains(&column.as_str()) => Landmark::plain_name(text),
            _ => text.into(),
        };
        Self { cells: self.cells.iter().enumerate().map(plain).collect(), ..self }
    }
}

/// A file's bytes, unless there are more than `limit`. A pipe tells its length only by being read.
pub(crate) fn read_file(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path).map_err(Error::io(path))?, Vec::new());
    if file.metadata().map_err(Error::io(path))?.len() > limit
        || file.take(limit + 1).read_to_end(&mut bytes).map_err(Error::io(path))? as u64 > limit
    {
        let cause = format!("a file of this kind can have {} MB at most", limit >> 20);
        return Err(Error::TooLarge { file: path.display().to_string(), cause });
    }
    Ok(bytes)
}

/// The text of the file that `path` names.
pub(crate) fn decode_text<'a>(path: &Path, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        _ => {
            Err(Error::bad_file(path.display(), "not UTF-8 text; save it as UTF-8, or \"CSV UTF-8\" in a spreadsheet"))
        }
    }
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = Record> {
    const BREAKS: [char; 2] = ['\r', '\n'];

    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
    let (mut reader, mut cells) = (builder.from_reader(text.as_bytes()), StringRecord::new());
    let (line_end, mut line, mut counted, mut read) = (if text.contains('\n') { '\n' } else { '\r' }, 1, 0, 0);
    // Reading text with flexible widths cannot fail. The reader's own line count stops short of empty lines.
    std::iter::from_fn(move || {
        reader.read_record(&mut cells).ok().filter(|&more| more)?;
        let end = reader.position().byte() as usize;
        let raw = text[std::mem::replace(&mut read, end)..end].trim_start_matches(BREAKS);
        line += text[counted..end - raw.len()].matches(line_end).count();
        counted = end - raw.len();
        let has_open_quote = raw.trim_end().contains(BREAKS) && raw.matches('"').count() % 2 == 1;
        // Collecting gives cells that take no more room than they need.
        Some(Record { line, cells: cells.iter().collect(), has_open_quote })
    })
}

fn column_names(header: &StringRecord, known: &[&str]) -> Vec<String> {
    let plain = |name: &str| match name.to_lowercase().split_once(':') {
        Some((field, language)) => format!("{}:{}", field.trim(), language.trim().replace('_', "-")),
        None => name.to_lowercase().replace([' ', '-'], "_"),
    };
    let mut columns: Vec<String> = header.iter().map(plain).collect();
    for (name, aliases) in ALIASES {
        if known.contains(&name) && !columns.iter().any(|column| column == name) {
            let stands_in =
                |column: &&mut String| aliases.contains(&column.as_str()) && !known.contains(&column.as_str());
            columns.iter_mut().filter(stands_in).for_each(|column| *column = name.into());
        }
    }
    columns
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(content: impl AsRef<[u8]>) -> Result<Table> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        Table::read(file.path(), &["landmark", "image"], &["lat", "lon", "x", "title:*"])
    }

    #[test]
    fn every_way_of_saving_gives_the_same_row() {
        let utf16 = "\u{feff}landmark\timage\tlat\tlon\r\nCafé\ta.jpg\t47.125\t-15.5\r\n".encode_utf16();
        for content in [
            "landmark,image,lat,lon\nCafé,a.jpg,47.125,-15.5".into(),
            "\u{feff}sep=;\r\nMy trip;;\r\n\r\nName; Photo ;Latitude;LNG;\r\n;;;\r\nCafé;a.jpg;47,125;−15,5;\r\n"
                .into(),
            utf16.flat_map(u16::to_le_bytes).collect::<Vec<u8>>(),
        ] {
            let table = read(content).unwrap();
            let rows: Vec<_> = table.rows().map(|row| (row.text("landmark"), row.position().unwrap())).collect();
            assert_eq!(rows, [(Some("Café"), Some(Position { lat: 47.125, lon: -15.5 }))]);
            assert_eq!(table.warning(), None);
        }
    }

    #[test]
    fn unknown_columns_are_named() {
        let warning = read("landmark,image,Title:DE,colour\n").unwrap().warning().unwrap();
        assert!(warning.ends_with("columns: colour"), "{warning}");
    }

    #[test]
    fn what_could_be_misread_is_refused_with_its_line() {
        let table = read("landmark;image;x;lat\r\n\r\na;b;1.234;5\r\n").unwrap();
        let row = table.rows().next().unwrap();
        assert!(row.number("x").unwrap_err().to_string().contains("line 3: x is 1.234"));
        assert!(row.position().unwrap_err().to_string().contains("all of lat, lon"));
        for content in
            [&b"landmark,image\na,b,c"[..], b"landmark,image\nCaf\xe9,b", b"landmark,image,image", b"a,b", b""]
        {
            assert!(read(content).is_err());
        }
    }

    #[test]
    fn a_quote_that_is_never_closed_hides_no_rows() {
        for content in ["landmark,image\ra,b\rc,\"d\re,f\r", "landmark,image\na,b\nc,\"d\ne,\"f\"\n"] {
            assert!(read(content).err().unwrap().to_string().contains("line 3: a quote opens"));
        }
        assert_eq!(read("landmark,image\n5\" nail,b\nc,\"d\ne\"\n").unwrap().rows().len(), 2);
    }

    #[test]
    fn a_name_has_one_spelling_and_a_path_keeps_its_own() {
        let table = read("landmark,image\nCafe\u{301},Cafe\u{301}.jpg").unwrap();
        let cells: Vec<_> = table.rows().flat_map(|row| row.cells()).collect();
        assert_eq!(cells, [("landmark", "Caf\u{e9}"), ("image", "Cafe\u{301}.jpg")]);
    }

    #[test]
    fn columns_and_bytes_have_a_limit() {
        let header = |columns: usize| format!("landmark,image{}", ",".repeat(columns - 2));
        assert!(read(header(MAX_COLUMNS)).is_ok());
        assert!(matches!(read(header(MAX_COLUMNS + 1)), Err(Error::TooLarge { .. })));
        #[cfg(unix)]
        assert!(matches!(read_file("/dev/zero".as_ref(), 1 << 20), Err(Error::TooLarge { .. })));
    }
}

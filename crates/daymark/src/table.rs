//! CSV tables as spreadsheets and people save them.
//!
//! The header is the first row that names the required columns, in any letter case, and the separator is whichever
//! makes it so. Titles above it and empty rows are skipped. A value that could be read two ways is an error.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use csv::{ReaderBuilder, StringRecord, Trim};
use daymark_vision::Rect;

use crate::{Error, Fix, Position, Result};

const SEPARATORS: [u8; 4] = *b",;\t|";

/// How many rows of titles and notes may stand above the header.
const MAX_ROWS_ABOVE_HEADER: usize = 20;

/// Room for several million rows.
const MAX_TABLE_BYTES: u64 = 1 << 30;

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
    /// Each row's line number and cells.
    records: Vec<(usize, StringRecord)>,
}

/// One row of a [`Table`]. Its errors name the file and the line.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    line: usize,
    cells: &'a StringRecord,
}

impl Table {
    /// Reads a table with these columns, named in lower case. An optional `title:*` stands for `title:de` and so on.
    pub fn read(path: &Path, required: &[&str], optional: &[&str]) -> Result<Self> {
        Self::parse(path, &read_text_file(path)?, required, optional)
    }

    /// As [`Table::read`], for a file that has been read.
    pub(crate) fn parse(path: &Path, bytes: &[u8], required: &[&str], optional: &[&str]) -> Result<Self> {
        let (text, _, false) = encoding_rs::UTF_8.decode(bytes) else {
            return Err(Error::bad_file(path.display(), "not UTF-8 text; save it as \"CSV UTF-8\""));
        };
        let known = [required, optional].concat();
        let header_by = |separator| {
            let mut rows = records(&text, separator).take(MAX_ROWS_ABOVE_HEADER + 1).enumerate();
            rows.find_map(|(above, (_, header))| {
                let columns = column_names(&header, &known);
                let complete = required.iter().all(|name| columns.iter().any(|column| column == name));
                complete.then_some((above, separator, columns))
            })
        };
        let Some((above, separator, columns)) = SEPARATORS.into_iter().find_map(header_by) else {
            return Err(Error::bad_file(path.display(), format!("no header row names {}", required.join(" and "))));
        };
        let is_known = |column: &String| {
            known.iter().any(|name| name.strip_suffix('*').map_or(column == name, |start| column.starts_with(start)))
        };
        if let Some(twice) = (0..columns.len()).find(|&n| is_known(&columns[n]) && columns[..n].contains(&columns[n])) {
            return Err(Error::bad_file(path.display(), format!("two columns are named {}", columns[twice])));
        }
        let unknown = columns.iter().filter(|column| !column.is_empty() && !is_known(column)).cloned().collect();
        let holds_data = |cells: &StringRecord| !cells.as_slice().is_empty() && column_names(cells, &known) != columns;
        let records = records(&text, separator).skip(above + 1).filter(|(_, cells)| holds_data(cells)).collect();
        let table = Self { path: path.into(), separator, columns, unknown, records };
        table.rows().try_for_each(|row| row.check_width())?;
        Ok(table)
    }

    /// A warning that names the columns which were not asked for, if there are any.
    pub fn warning(&self) -> Option<String> {
        let names = self.unknown.join(", ");
        (!names.is_empty()).then(|| format!("{}: skipping unknown columns: {names}", self.path.display()))
    }

    /// The rows below the header that are not empty.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        self.records.iter().map(|(line, cells)| Row { table: self, line: *line, cells })
    }
}

impl<'a> Row<'a> {
    /// An error about this row.
    pub fn error(&self, cause: impl Display) -> Error {
        Error::bad_file(format!("{}, line {}", self.table.path.display(), self.line), cause)
    }

    /// Each cell that is not empty, after its column's name.
    pub fn cells(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.table.columns.iter().map(String::as_str).zip(self.cells).filter(|(_, text)| !text.is_empty())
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

    /// A stray separator shifts every later cell into the wrong column.
    fn check_width(&self) -> Result<()> {
        if self.cells.iter().skip(self.table.columns.len()).all(str::is_empty) {
            return Ok(());
        }
        let separator = char::from(self.table.separator);
        Err(self.error(format!("more cells than the header has; put quotes around a value that holds {separator:?}")))
    }
}

pub(crate) fn read_text_file(path: &Path) -> Result<Vec<u8>> {
    if path.metadata().map_err(Error::io(path))?.len() > MAX_TABLE_BYTES {
        let cause = format!("a table or track can have {} MB at most", MAX_TABLE_BYTES >> 20);
        return Err(Error::TooLarge { file: path.display().to_string(), cause });
    }
    std::fs::read(path).map_err(Error::io(path))
}

/// Each record, with the line on which it starts.
fn records(text: &str, separator: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
    let (mut line, mut counted) = (1, 0);
    // Reading text with flexible widths cannot fail. The reader's own line count stops short of empty lines.
    builder.from_reader(text.as_bytes()).into_records().flatten().map(move |cells| {
        let rest = &text[cells.position().map_or(counted, |position| position.byte() as usize)..];
        let start = text.len() - rest.trim_start_matches(['\r', '\n']).len();
        line += text[counted..start].matches('\n').count();
        counted = start;
        (line, cells)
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
}

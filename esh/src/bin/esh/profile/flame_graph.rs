//! Draws a profile as SVG. Each routine is a bar on top of its caller's, as wide as its share of the samples.

use esh_runtime::tools::{Language, Profile, Routine};

/// These are in pixels.
const WIDTH: f64 = 1200.0;
const ROW_HEIGHT: usize = 18;
const CHARACTER_WIDTH: f64 = 7.3;

struct Picture {
    samples: u64,
    rows: usize,
    bars: String,
}

/// XML has no way to write most control characters.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(char::is_control, " ")
}

impl Picture {
    /// Draws what is from `depth` on of these stacks, which are sorted and alike below it, from the sample `first`.
    fn draw(&mut self, stacks: &[(&Vec<Routine>, &u64)], depth: usize, mut first: u64) {
        for group in stacks.chunk_by(|(this, _), (next, _)| this.get(depth) == next.get(depth)) {
            let samples = group.iter().map(|(_, samples)| **samples).sum();
            if let Some(routine) = group[0].0.get(depth) {
                self.bar(routine, depth, first, samples);
                self.draw(group, depth + 1, first);
            }
            first += samples;
        }
    }

    fn bar(&mut self, routine: &Routine, depth: usize, first: u64, samples: u64) {
        let share = |samples: u64| samples as f64 / self.samples as f64;
        let (x, width, y) = (WIDTH * share(first), WIDTH * share(samples), (self.rows - depth) * ROW_HEIGHT);
        let colour = match routine.language {
            Language::Scheme => "#9fd68f",
            Language::C => "#f4a873",
            Language::Runtime => "#b9c4e8",
        };
        let label = String::from_iter(routine.name.chars().take(((width - 4.0) / CHARACTER_WIDTH) as usize));
        self.bars += &format!(
            "<g transform=\"translate({x:.1} {y})\"><title>{}: {samples} samples, {:.1}%</title>\
             <rect width=\"{width:.1}\" height=\"{ROW_HEIGHT}\" fill=\"{colour}\" stroke=\"white\"/>\
             <text x=\"2\" y=\"13\">{}</text></g>\n",
            escaped(&routine.name),
            100.0 * share(samples),
            escaped(&label),
        );
    }
}

pub fn draw(profile: &Profile) -> String {
    let rows = profile.stacks.keys().map(Vec::len).max().unwrap_or(0);
    let mut picture = Picture { samples: profile.stacks.values().sum(), rows, bars: String::new() };
    picture.draw(&Vec::from_iter(&profile.stacks), 0, 0);
    let (Picture { samples, bars, .. }, height) = (picture, (rows + 1) * ROW_HEIGHT);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" font-family=\"monospace\" font-size=\"12\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n\
         <text x=\"2\" y=\"13\">{samples} samples in {:.2?}. Scheme is green, C orange, and esh itself blue.</text>\n\
         {bars}</svg>\n",
        profile.time,
    )
}

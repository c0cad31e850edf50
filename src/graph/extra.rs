//! Edges beside the main one, for the few objects that have several sources.

use crate::store::{Moves, Row, clone_by_field, is_oversized, reach};

const END: u32 = u32::MAX;

/// Any number of edges into an object, at most one from each source. Free until it is used.
#[derive(Default)]
pub(crate) struct ExtraEdges {
    heads: Vec<Heads>,
    edges: Vec<Edge>,
    free: Vec<u32>,
}

clone_by_field!(ExtraEdges { heads, edges, free });

#[derive(Clone, Copy)]
struct Heads {
    outgoing: u32,
    incoming: u32,
}

const NO_EDGES: Heads = Heads {
    outgoing: END,
    incoming: END,
};

#[derive(Clone, Copy)]
struct Edge {
    source: Row,
    dependent: Row,
    /// Neighbours among the edges out of `source`.
    previous: u32,
    next: u32,
    /// The next edge into `dependent`. They are replaced together, so one link is enough.
    next_incoming: u32,
}

impl ExtraEdges {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.edges.len() == self.free.len()
    }

    #[inline]
    fn heads(&self, row: Row) -> Heads {
        self.heads.get(row.index()).copied().unwrap_or(NO_EDGES)
    }

    #[inline]
    pub fn has_sources(&self, row: Row) -> bool {
        self.heads(row).incoming != END
    }

    #[inline]
    pub fn has_dependents(&self, row: Row) -> bool {
        self.heads(row).outgoing != END
    }

    #[inline]
    fn list(&self, head: u32, link: impl Fn(&Edge) -> u32) -> impl Iterator<Item = &Edge> {
        std::iter::successors(self.edges.get(head as usize), move |edge| {
            self.edges.get(link(edge) as usize)
        })
    }

    #[inline]
    pub fn sources(&self, row: Row) -> impl Iterator<Item = Row> {
        self.list(self.heads(row).incoming, |edge| edge.next_incoming)
            .map(|edge| edge.source)
    }

    #[inline]
    pub fn dependents(&self, row: Row) -> impl Iterator<Item = Row> {
        self.list(self.heads(row).outgoing, |edge| edge.next)
            .map(|edge| edge.dependent)
    }

    /// Replaces the edges into `dependent`. Repeats among `sources` count once.
    pub fn set_sources(&mut self, dependent: Row, sources: impl IntoIterator<Item = Row>) {
        while self.has_sources(dependent) {
            let index = self.heads[dependent].incoming;
            let Edge {
                source,
                previous,
                next,
                next_incoming,
                ..
            } = self.edges[index as usize];
            match self.edges.get_mut(previous as usize) {
                Some(edge) => edge.next = next,
                None => self.heads[source].outgoing = next,
            }
            if let Some(edge) = self.edges.get_mut(next as usize) {
                edge.previous = previous;
            }
            self.heads[dependent].incoming = next_incoming;
            self.free.push(index);
        }
        for source in sources {
            // New edges go to the front, so a repeat finds its twin there.
            if self.dependents(source).next() == Some(dependent) {
                continue;
            }
            reach(&mut self.heads, source.max(dependent), || NO_EDGES);
            let index = self.free.pop().unwrap_or(self.edges.len() as u32);
            let next = std::mem::replace(&mut self.heads[source].outgoing, index);
            let next_incoming = std::mem::replace(&mut self.heads[dependent].incoming, index);
            if let Some(edge) = self.edges.get_mut(next as usize) {
                edge.previous = index;
            }
            let edge = Edge {
                source,
                dependent,
                previous: END,
                next,
                next_incoming,
            };
            match self.edges.get_mut(index as usize) {
                Some(place) => *place = edge,
                None => self.edges.push(edge),
            }
        }
    }

    /// Moves an object into a hole. Every list keeps its order. Returns how many edges it has.
    #[inline]
    pub fn move_row(&mut self, from: Row, to: Row) -> usize {
        let heads = self.heads(from);
        if heads.incoming == END && heads.outgoing == END {
            return 0;
        }
        self.heads[from] = NO_EDGES;
        *reach(&mut self.heads, to, || NO_EDGES) = heads;
        let mut edges = 0;
        let mut index = heads.outgoing;
        while let Some(edge) = self.edges.get_mut(index as usize) {
            edge.source = to;
            index = edge.next;
            edges += 1;
        }
        index = heads.incoming;
        while let Some(edge) = self.edges.get_mut(index as usize) {
            edge.dependent = to;
            index = edge.next_incoming;
            edges += 1;
        }
        edges
    }

    pub fn rearrange(&mut self, moves: &Moves) {
        if !self.is_empty() {
            for &(from, to) in &moves.steps {
                self.move_row(from, to);
            }
        }
        self.cut(moves);
    }

    /// Drops the holes at the end, and the free edges if they far outnumber the rows and the others.
    pub fn cut(&mut self, moves: &Moves) {
        moves.cut(&mut self.heads);
        let used = self.edges.len() - self.free.len();
        if is_oversized(self.edges.capacity(), used.max(moves.rows)) {
            self.drop_free_edges();
        }
    }

    fn drop_free_edges(&mut self) {
        let mut new_indices = vec![0; self.edges.len()];
        for index in std::mem::take(&mut self.free) {
            new_indices[index as usize] = END;
        }
        let mut kept = Vec::new();
        for (edge, new_index) in self.edges.iter().zip(&mut new_indices) {
            if *new_index != END {
                *new_index = kept.len() as u32;
                kept.push(*edge);
            }
        }
        let heads = self.heads.iter_mut();
        let heads = heads.flat_map(|heads| [&mut heads.outgoing, &mut heads.incoming]);
        let links = kept.iter_mut();
        let links =
            links.flat_map(|edge| [&mut edge.previous, &mut edge.next, &mut edge.next_incoming]);
        for index in heads.chain(links).filter(|index| **index != END) {
            *index = new_indices[*index as usize];
        }
        self.edges = kept;
    }

    pub fn check(&self) {
        let rows = || (0..self.heads.len()).map(Row::at);
        let mut down: Vec<_> = rows()
            .flat_map(|s| self.dependents(s).map(move |d| (s, d)))
            .collect();
        let mut up: Vec<_> = rows()
            .flat_map(|d| self.sources(d).map(move |s| (s, d)))
            .collect();
        down.sort_unstable();
        up.sort_unstable();
        up.dedup();
        assert_eq!(down, up);
        assert_eq!(down.len() + self.free.len(), self.edges.len());
    }
}

//! A month of windows, as bars across the days that they touch.

use axum::response::Response;
use holdfast_model::{
    FieldError,
    plans::{Window, parse_zone},
    resources::{Mode, Phase},
    views::{CalendarEntry, PlanView},
};
use holdfast_server::Topic;
use jiff::{Timestamp, ToSpan, civil::Date, tz::TimeZone};
use leptos::prelude::*;

use super::parts::{plan_path, plans_header};
use crate::{
    components::*,
    shell::{Screen, Section},
    text::counted,
    web::{Result, Visit},
};

const BARS_IN_A_WEEK: usize = 12;

pub async fn page(visit: Visit) -> Response {
    visit.show(Some(Section::Plans), &[Topic::Plans], || {
        // While a zone is half typed, the page stays, and says which zone it shows.
        let zone = parse_zone("zone", visit.location.get("zone")).unwrap_or_else(|_| visit.preferences.zone.clone());
        let today = zone.to_datetime(visit.now).date();
        let month = Month { first: first_day(visit.location.get("month"), today)?, today, zone };
        let mondays = month.mondays();
        let (from, to) = (month.midnight(mondays[0]), month.midnight(mondays[mondays.len() - 1] + 1.week()));
        let entries = visit.holdfast.calendar(&visit.caller, from, to)?;
        let weekdays =
            mondays[0].series(1.day()).take(7).map(|day| view! { <span>{day.strftime("%a").to_string()}</span> });
        let body = view! {
            {plans_header(&visit)}
            {month.controls(&visit)}
            <section id="calendar" class="card calendar" aria-label="Calendar">
                <div class="weekdays" aria-hidden="true">
                    {weekdays.collect_view()}
                </div>
                {mondays.iter().map(|&monday| month.week(monday, &entries)).collect_view()}
            </section>
            <p class="hint">
                {entries.is_empty().then_some("No plan is in force in this month. ")}"Times are in "
                {zone_name(&month.zone)}"."
            </p>
        };
        Ok(Screen::new("Calendar", body))
    })
}

fn first_day(month: &str, today: Date) -> Result<Date, FieldError> {
    let first = if month.is_empty() { Some(today.first_of_month()) } else { format!("{month}-01").parse().ok() };
    first
        .filter(|first: &Date| (1970..9000).contains(&first.year()))
        .ok_or_else(|| FieldError::new("month", "is not a month such as 2027-03"))
}

struct Month {
    first: Date,
    today: Date,
    zone: TimeZone,
}

impl Month {
    fn mondays(&self) -> Vec<Date> {
        let first_monday = self.first - i64::from(self.first.weekday().to_monday_zero_offset()).days();
        first_monday.series(1.week()).take_while(|monday| *monday <= self.first.last_of_month()).collect()
    }

    fn midnight(&self, day: Date) -> Timestamp {
        self.zone.to_timestamp(day.into()).unwrap_or(Timestamp::MAX)
    }

    fn controls(&self, visit: &Visit) -> AnyView {
        let link = |month: Date| visit.location.clone().with("month", month.strftime("%Y-%m")).href();
        let (typed, shown) = (visit.location.get("zone").to_owned(), zone_name(&self.zone));
        view! {
            <div id="month" class="flex flex-wrap items-center gap-2">
                <a class="button px-2" href=link(self.first - 1.month()) aria-label="Previous month">
                    <Icon glyph=Glyph::Left />
                </a>
                <a class="button px-2" href=link(self.first + 1.month()) aria-label="Next month">
                    <Icon glyph=Glyph::Right />
                </a>
                <a class="button" href=link(self.today)>
                    "Today"
                </a>
                <h2 class="mr-auto ml-2 text-base">{self.first.strftime("%B %Y").to_string()}</h2>
                <Filters keep=&["month"]>
                    <input
                        name="zone"
                        value=typed
                        placeholder=shown
                        list="zones"
                        aria-label="Time zone"
                        autocomplete="off"
                    />
                    <ZoneSuggestions />
                </Filters>
            </div>
        }
        .into_any()
    }

    fn week(&self, monday: Date, entries: &[CalendarEntry]) -> AnyView {
        let midnights: Vec<Timestamp> = monday.series(1.day()).take(8).map(|day| self.midnight(day)).collect();
        let windows = entries.iter().flat_map(|entry| entry.windows.iter().map(move |window| (&entry.plan, *window)));
        let mut windows: Vec<_> =
            windows.filter(|(_, window)| window.start < midnights[7] && window.end > midnights[0]).collect();
        windows.sort_by_key(|(_, window)| window.start);
        let unshown = windows.len().saturating_sub(BARS_IN_A_WEEK);
        let bars = windows.into_iter().take(BARS_IN_A_WEEK).map(|(plan, window)| self.bar(plan, window, &midnights));
        let days = monday.series(1.day()).take(7).map(|day| {
            let (class, current) =
                ((day.month() != self.first.month()).then_some("outside"), (day == self.today).then_some("date"));
            view! {
                <div class=class>
                    <time datetime=day.to_string() aria-current=current>
                        {day.day()}
                    </time>
                </div>
            }
        });
        view! {
            <div class="week">
                <div class="days">{days.collect_view()}</div>
                <div class="bars">
                    {bars.collect_view()}
                    {(unshown > 0)
                        .then(|| {
                            view! {
                                <a class="quiet-link col-span-7 px-2" href="/plans">
                                    {counted(unshown, "more window")}
                                </a>
                            }
                        })}
                </div>
            </div>
        }
        .into_any()
    }

    /// `midnights` are the eight that bound the week's days.
    fn bar(&self, plan: &PlanView, Window { start, end }: Window, midnights: &[Timestamp]) -> AnyView {
        let first = midnights[1..].iter().filter(|midnight| **midnight <= start).count();
        let days = midnights[..7].iter().filter(|midnight| **midnight < end).count().saturating_sub(first).max(1);
        let terms = plan.effective_terms();
        // A window that fills the week up to an edge may go on beyond it.
        let edges = ((start > midnights[0]).then_some(start), (end < midnights[7]).then_some(end));
        let span = |format: &str| {
            let local = |at: Timestamp| at.to_zoned(self.zone.clone()).strftime(format).to_string();
            match edges {
                (Some(start), Some(end)) => format!("{}–{}", local(start), local(end)),
                (Some(start), None) => format!("from {}", local(start)),
                (None, Some(end)) => format!("until {}", local(end)),
                (None, None) => "all week".to_owned(),
            }
        };
        let only_audits = terms.mode == Mode::Audit && matches!(plan.phase, Phase::Active | Phase::Scheduled);
        let Look { tone, glyph, label } = if only_audits { terms.mode.look() } else { plan.phase.look() };
        let (hours, description) = (span("%H:%M"), format!("{} ({label}): {}", terms.name, span("%a %H:%M %Z")));
        let class = format!("col-start-{} col-span-{days} {}", first + 1, tone.class());
        view! {
            <a class=class href=plan_path(&plan.id) title=description>
                <Icon glyph />
                <b>{terms.name.clone()}</b>
                " "
                <span>{hours}</span>
            </a>
        }
        .into_any()
    }
}

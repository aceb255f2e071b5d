% Written by scripts/build_r_exports.py from the Python source. Do not edit.
\name{validate_risk_score}
\alias{validate_risk_score}
\encoding{UTF-8}
\title{Validate a risk model, or any column of scores, overall and by site and subgroup}
\description{
Validate a risk model, or any column of scores, overall and by site and subgroup.

It gives the AUROC, each band's predictive value and likelihood ratio, calibration, decision curves,
other outcomes by band and a baseline table, and counts the rows without a result. Higher means case.
}
\usage{
validate_risk_score(
    table, model = NULL, score = NULL, outcome = NULL, case = NULL, control = NULL,
    score_type = NULL, cutoffs = NULL, site = NULL, subgroups = c(), comparators = c(),
    secondary = c(), length_of_stay = NULL, died = NULL, time_to_event = NULL,
    baseline = NULL, patient = NULL, level = 0.95)
}
\arguments{
\item{table}{A row for each patient or encounter: a table, its path, or the result of \code{extract_risk_features}.}
\item{model}{A risk model, the result that holds it, or its path. Rows that it was derived on are left out.}
\item{score}{In place of a model, the column of scores.}
\item{outcome}{The column of outcomes. By default the model's, or "sepsis".}
\item{case}{The level or levels that are cases. By default the model's; not needed for 1 or 0, or yes or no.}
\item{control}{The level or levels that are controls. Needed when more than one other level remains.}
\item{score_type}{What a column of scores is: "probability", "percent" or "points". By default a probability if it lies between 0 and 1, and otherwise points, which have no calibration.}
\item{cutoffs}{The scores at which each band above the lowest begins. By default the model's. A column of up to five levels has a band for each, and any other is cut at its own quantiles.}
\item{site}{The column of sites. Each is measured by itself, and their AUROCs are pooled.}
\item{subgroups}{Columns whose levels are each measured by themselves. A measurement such as age is split in thirds.}
\item{comparators}{Columns of other scores, such as qsofa and sirs, to compare with by DeLong's test.}
\item{secondary}{Columns of other outcomes, 1 or 0, to give by band.}
\item{length_of_stay}{The column of lengths of stay, whose median is given by band.}
\item{died}{The column, 1 or 0, of deaths in hospital. They then count as stays that never ended.}
\item{time_to_event}{For Kaplan-Meier curves by band: each event's column (1 or 0), mapped to the column of the time to that event or to the end of follow-up.}
\item{baseline}{Columns for the baseline table, such as comorbidities. By default the site, the subgroups and the model's inputs.}
\item{patient}{The column of patient ids, if it has no usual name, such as patient or subject_id. Intervals for the AUROC, the bands and calibration allow for repeated patients.}
\item{level}{The confidence level.}
}
\value{With \code{auc}, \code{performance}, \code{bands}, \code{calibration} and the other tables.}
\seealso{\link{pysepsis-package} for what R can pass and gets back.}
\examples{
set.seed(1)
patients <- data.frame(lactate = rlnorm(300, 0.5, 0.5), crp = rlnorm(300, 4))
patients$sepsis <- patients$lactate + rlogis(300) > 3
validate_risk_score(patients, score = "lactate", cutoffs = c(1, 2, 4), comparators = "crp")
}

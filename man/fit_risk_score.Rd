% Written by scripts/build_r_exports.py from the Python source. Do not edit.
\name{fit_risk_score}
\alias{fit_risk_score}
\encoding{UTF-8}
\title{Derive a calibrated risk score with four bands, by the method of the Sepsis ImmunoScore}
\description{
Derive a calibrated risk score with four bands, by the method of the Sepsis ImmunoScore.

Repeated cross-validation tunes a random forest and the imputation of missing inputs. The forest
is calibrated and cut into bands on its out-of-bag predictions. The score is for research: it is
not that device, and not for clinical use.
}
\usage{
fit_risk_score(
    table, outcome = "sepsis", features = NULL, case = NULL, control = NULL,
    required = NULL, patient = NULL, trees = 500, rules = c("entropy", "extra", "gini"),
    imputations = c("bagged", "median"), folds = 5, repeats = 3,
    quantiles = c(0.33, 0.56, 0.95), cutoffs = NULL, compare = TRUE, seed = 0,
    jobs = NULL, scheduler = NULL)
}
\arguments{
\item{table}{A row for each patient or encounter: a table, its path, or the result of \code{extract_risk_features}. Rows with a reason in a \code{no_result} column, or without an outcome, are left out and counted.}
\item{outcome}{The column to predict.}
\item{features}{The columns to predict it from: numbers, or text of two levels. By default, those named as the paper's 22 inputs. No other column is taken unasked, since it may give the outcome away.}
\item{case}{The level or levels that are cases. It may be left out when the outcome is 1 or 0, yes or no, or true or false.}
\item{control}{The level or levels that are controls. Needed when more than one other level remains.}
\item{required}{Inputs without which a patient gets no result. By default, those of the paper's required inputs that every derivation row has.}
\item{patient}{The column of patient ids, if it has no usual name, such as patient or subject_id. A patient's rows, and copies of a row, stay together in folds and in each tree's sample.}
\item{trees}{The size of the forest. Each forest that is grown for tuning has a fifth as many, and at least 25.}
\item{rules}{The split rules to try: "entropy", "extra" (extremely randomised trees) and "gini".}
\item{imputations}{The ways to fill missing inputs to try: "bagged" (trees, as in the paper) and "median". A median lets the forest see that a test was not ordered, which can itself predict.}
\item{folds}{The folds of the cross-validation.}
\item{repeats}{How often the cross-validation is repeated.}
\item{quantiles}{The shares of derivation patients below each cut between bands. The default gives bands of the sizes in the paper's external validation.}
\item{cutoffs}{Probabilities at which to cut the bands instead.}
\item{compare}{Cross-validate logistic regression and gradient boosting on the same folds.}
\item{seed}{The same seed gives the same model, whatever \code{jobs} is.}
\item{jobs}{How many threads to use. By default, every core.}
\item{scheduler}{The address of a Dask scheduler to send the work to.}
}
\value{With \code{model}, \code{held_out}, \code{tuning}, \code{bands} and \code{inputs}.}
\seealso{\link{pysepsis-package} for what R can pass and gets back.}
\examples{
set.seed(1)
patients <- data.frame(lactate = rlnorm(300, 0.5, 0.5), crp = rlnorm(300, 4))
patients$sepsis <- patients$lactate + rlogis(300) > 3
fit <- fit_risk_score(patients, trees = 25, repeats = 1, compare = FALSE)
predict(fit$model, data.frame(lactate = 4, crp = 120))
}

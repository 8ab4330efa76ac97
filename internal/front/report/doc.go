// Package report writes the results of a review in each format.
package report

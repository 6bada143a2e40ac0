<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model id="pinene" timeUnits="time_unit">
    <listOfUnitDefinitions>
      <unitDefinition id="time_unit">
        <listOfUnits>
          <unit kind="second" exponent="1" scale="0" multiplier="60"/>
        </listOfUnits>
      </unitDefinition>
    </listOfUnitDefinitions>
    <listOfCompartments>
      <compartment id="cell" spatialDimensions="3" size="1" constant="true"/>
    </listOfCompartments>
    <listOfSpecies>
      <species id="alpha_pinene" compartment="cell" initialConcentration="100" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="dipentene" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="allo_ocimene" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="pyronene" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="dimer" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="k_to_dipentene" value="5.92585e-05" constant="true"/>
      <parameter id="k_to_allo_ocimene" value="2.9634e-05" constant="true"/>
      <parameter id="k_to_pyronene" value="2.04728e-05" constant="true"/>
      <parameter id="k_to_dimer" value="0.000274469" constant="true"/>
      <parameter id="k_from_dimer" value="3.99798e-05" constant="true"/>
    </listOfParameters>
    <listOfReactions>
      <reaction id="to_dipentene" reversible="false">
        <listOfReactants>
          <speciesReference species="alpha_pinene" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="dipentene" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_to_dipentene </ci>
              <ci> alpha_pinene </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="to_allo_ocimene" reversible="false">
        <listOfReactants>
          <speciesReference species="alpha_pinene" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="allo_ocimene" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_to_allo_ocimene </ci>
              <ci> alpha_pinene </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="to_pyronene" reversible="false">
        <listOfReactants>
          <speciesReference species="allo_ocimene" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="pyronene" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_to_pyronene </ci>
              <ci> allo_ocimene </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="to_dimer" reversible="false">
        <listOfReactants>
          <speciesReference species="allo_ocimene" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="dimer" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_to_dimer </ci>
              <ci> allo_ocimene </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="from_dimer" reversible="false">
        <listOfReactants>
          <speciesReference species="dimer" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="allo_ocimene" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_from_dimer </ci>
              <ci> dimer </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
  </model>
</sbml>
